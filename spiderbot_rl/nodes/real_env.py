"""env_node on a real robot: weights in, whole episodes out. Nothing here waits for the learner."""

import gc

from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data

from spiderbot_rl.control.pilot import Tick
from spiderbot_rl.control.practice import Practice
from spiderbot_rl.nodes.episode_link import EpisodeSender
from spiderbot_rl.nodes.messages import get_vector
from spiderbot_rl.nodes.pilot_topics import PilotTopics
from spiderbot_rl.nodes.shell import RELIABLE, Shell
from spiderbot_rl.topic_names import LEG_ODOMETRY


def practise(shell: Shell, hardware: str, odometry: str, seed: int) -> int:
    learner = EpisodeSender(shell, RELIABLE)
    practice = Practice(learner.assignment, hardware, seed)

    def on_tick(tick: Tick) -> None:
        practice.assignment = learner.assignment
        if topics.mode != "walk":
            shell.warn("Waiting for the operator: request stand, and then walk", every=30)
        if episode := practice.after(tick, topics.mode == "walk"):
            learner.send(episode, fresh=True)

    def on_odometry(message: Odometry) -> None:
        practice.set_odometry(get_vector(message.twist.twist.linear))
        shell.heard(odometry)

    if odometry == LEG_ODOMETRY:
        shell.warn(
            "The reward rests on leg odometry, which mistakes slipping for progress. "
            "If you have motion capture or visual odometry, name it with odometry:=TOPIC"
        )
    shell.node.create_subscription(Odometry, odometry, on_odometry, qos_profile_sensor_data)
    shell.heard(odometry)
    topics = PilotTopics(shell, practice.pilot, on_tick)
    gc.freeze()  # a full collection of all that was imported would take a whole period
    shell.spin_until(lambda: learner.assignment.finished)
    return 0
