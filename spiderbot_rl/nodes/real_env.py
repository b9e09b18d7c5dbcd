"""env_node on a real robot: weights in, whole episodes out. Nothing here waits for the learner."""

import gc

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float64MultiArray, String

from spiderbot_rl.control.pilot import Tick
from spiderbot_rl.control.practice import Assignment, Practice
from spiderbot_rl.nodes.messages import get_vector, labelled_array, read_json
from spiderbot_rl.nodes.pilot_topics import PilotTopics
from spiderbot_rl.nodes.shell import LATCHED, RELIABLE, Shell
from spiderbot_rl.topic_names import LEG_ODOMETRY

ASSIGNMENT, EPISODES = "training/policy", "training/episodes"
VERSION = 1


def practise(shell: Shell, hardware: str, odometry: str, seed: int) -> int:
    node, latest = shell.node, list[Assignment]()

    def on_assignment(message: String) -> None:
        latest[:] = [read_json(Assignment, message, ASSIGNMENT)]

    node.create_subscription(String, ASSIGNMENT, on_assignment, LATCHED)
    publisher = node.create_publisher(Float64MultiArray, EPISODES, RELIABLE)
    shell.depend_on("learner_node")
    shell.wait_for(ASSIGNMENT, "learner_node", lambda: latest)
    practice = Practice(latest[0], hardware, seed)

    def on_tick(tick: Tick) -> None:
        practice.assignment = latest[0]
        if topics.mode != "walk":
            shell.warn("Waiting for the operator: request stand, and then walk", every=30)
        if episode := practice.after(tick, topics.mode == "walk"):
            header = np.array([VERSION, practice.assignment.id, episode.ticks, True])
            publisher.publish(labelled_array({"header": header, **episode._asdict()}))

    def on_odometry(message: Odometry) -> None:
        practice.set_odometry(get_vector(message.twist.twist.linear))
        shell.heard(odometry)

    if odometry == LEG_ODOMETRY:
        shell.warn(
            "The reward rests on leg odometry, which mistakes slipping for progress. "
            "If you have motion capture or visual odometry, name it with odometry:=TOPIC"
        )
    node.create_subscription(Odometry, odometry, on_odometry, qos_profile_sensor_data)
    shell.heard(odometry)
    topics = PilotTopics(shell, practice.pilot, on_tick)
    gc.freeze()  # a full collection of all that was imported would take a whole period
    shell.spin_until(lambda: latest[0].finished)
    return 0
