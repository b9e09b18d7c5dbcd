"""What a simulator would know, worked out from what a real robot measured."""

import numpy as np

from spiderbot_rl.control.odometry import feet_in_world, strides
from spiderbot_rl.robot.description import Robot
from spiderbot_rl.robot.readings import Stretch
from spiderbot_rl.robot.rotations import quaternion_to_matrix, rpy_to_quaternion, to_body
from spiderbot_rl.sim.protocol import Truth

TOUCHING = 0.004  # m for spider8: a foot this near the lowest is taken to be on the ground
FALLEN_TILT = 0.6  # rad
FALLEN_HEIGHT = 0.3  # of the standing height


def estimate_truth(robot: Robot, stretch: Stretch) -> Truth:
    """Its batch axis is time. The robot starts at the origin, facing along x."""
    period, rotation = robot.control_period, quaternion_to_matrix(stretch.orientation)
    feet = feet_in_world(robot, stretch.joint_position, stretch.orientation)
    height = -feet[..., 2].min(axis=1)
    by_legs = np.pad(strides(robot, feet), ((1, 0), (0, 0))) / period
    measured = stretch.linear_velocity
    velocity = np.where(np.isfinite(measured), measured, to_body(stretch.orientation, by_legs))
    path = (rotation @ velocity[..., None])[..., 0].cumsum(axis=0) * period
    position = to_body(rpy_to_quaternion(0, 0, np.arctan2(*rotation[0, 1::-1, 0])), path)
    position[:, 2] = height
    return Truth(
        position=position,
        orientation=stretch.orientation,
        linear_velocity=velocity,
        angular_velocity=stretch.angular_velocity,
        joint_position=stretch.joint_position,
        joint_velocity=stretch.joint_velocity,
        joint_torque=np.abs(_motor_torque(robot, stretch)),
        foot_contact=feet[..., 2] + height[:, None] < TOUCHING * robot.scale,
        fallen=(rotation[:, 2, 2] < np.cos(FALLEN_TILT))
        | (height < FALLEN_HEIGHT * robot.stand_height),
        legs_struck=np.zeros(stretch.ticks, bool),  # nothing measures it
        time=np.arange(stretch.ticks) * period,
    )


def _motor_torque(robot: Robot, stretch: Stretch) -> np.ndarray:
    """By the servo model, from how far each joint is from the target then in force."""
    servo = robot.servo
    age = 1 + round(servo.delay / robot.control_period)
    error = stretch.joint_target[(np.arange(stretch.ticks) - age).clip(0)] - stretch.joint_position
    error -= error.clip(-servo.backlash / 2, servo.backlash / 2)
    drive = (servo.stiffness * error).clip(-servo.stall_torque, servo.stall_torque)
    return drive - servo.damping * stretch.joint_velocity
