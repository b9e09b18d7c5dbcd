"""policy_node: runs a policy file. Sensors and cmd_vel in, joint targets out."""

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from pydantic import PositiveFloat
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState

from spiderbot_rl.control.pilot import Pilot
from spiderbot_rl.control.policy import Policy
from spiderbot_rl.errors import name_some
from spiderbot_rl.nodes.messages import (
    CMD_VEL,
    IMU,
    JOINT_STATES,
    JOINT_TARGETS,
    NANOSECONDS,
    ODOMETRY,
    by_name,
    get_vector,
    joint_state,
    stamp_of,
)
from spiderbot_rl.nodes.shell import RELIABLE, Shell
from spiderbot_rl.settings import Settings


class Parameters(Settings):
    policy: str | None = None
    stamped_cmd_vel: bool = False
    cmd_vel_timeout: PositiveFloat = 0.5  # s


class PolicyNode:
    def __init__(self, shell: Shell, given: Parameters) -> None:
        policy = Policy(given.policy)
        self._shell, self._joints = shell, policy.info.joint_names
        self._pilot = Pilot(policy, given.cmd_vel_timeout)
        self._publisher = shell.node.create_publisher(JointState, JOINT_TARGETS, RELIABLE)
        if self._pilot.needs_truth:
            shell.node.create_subscription(
                Odometry, ODOMETRY, self._on_truth, qos_profile_sensor_data
            )
            shell.warn(f"This policy needs position and linear_velocity, from {ODOMETRY}")
        # The IMU comes first: of two messages that are waiting, the executor takes it first.
        for kind, topic, callback in (
            (Imu, IMU, self._on_imu),
            (TwistStamped if given.stamped_cmd_vel else Twist, CMD_VEL, self._on_command),
            (JointState, JOINT_STATES, self._on_joints),
        ):
            shell.node.create_subscription(kind, topic, callback, qos_profile_sensor_data)
        shell.heard(IMU)
        shell.heard(JOINT_STATES)

    def _on_command(self, message: Twist | TwistStamped) -> None:
        twist = message.twist if isinstance(message, TwistStamped) else message
        self._pilot.set_command(np.array([twist.linear.x, twist.linear.y, twist.angular.z]))

    def _on_truth(self, message: Odometry) -> None:
        pose, twist = message.pose.pose, message.twist.twist
        self._pilot.set_truth(get_vector(pose.position), get_vector(twist.linear))

    def _on_imu(self, message: Imu) -> None:
        if message.orientation_covariance[0] == -1:
            self._shell.warn(f"{IMU} has no orientation. Add a filter, such as imu_filter_madgwick")
            return
        motion = get_vector(message.orientation, "xyzw"), get_vector(message.angular_velocity)
        if self._pilot.set_imu(stamp_of(message.header) / NANOSECONDS, *motion):
            self._shell.heard(IMU)

    def _on_joints(self, message: JointState) -> None:
        position = by_name(message, "position", self._joints)
        if position is None:
            if missing := [name for name in self._joints if name not in message.name]:
                self._shell.warn(f"{JOINT_STATES} lacks the policy's joints {name_some(missing)}")
            return
        stamp, velocity = stamp_of(message.header), by_name(message, "velocity", self._joints)
        target = self._pilot.answer(stamp / NANOSECONDS, position, velocity)
        if target is not None:
            self._shell.heard(JOINT_STATES)
            self._publisher.publish(joint_state(stamp, self._joints, position=target))


def serve(shell: Shell) -> int:
    PolicyNode(shell, shell.parameters(Parameters))
    shell.spin_until(lambda: False)
    return 0
