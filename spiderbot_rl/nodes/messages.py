"""Arrays to and from the standard messages. Stamps are whole nanoseconds."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import JointState

JOINT_STATES, IMU, JOINT_TARGETS, CMD_VEL = "joint_states", "imu/data", "joint_targets", "cmd_vel"
ODOMETRY = "ground_truth/odom"
NANOSECONDS = 10**9


def to_time(stamp: int) -> Time:
    return Time(sec=stamp // NANOSECONDS, nanosec=stamp % NANOSECONDS)


def stamp_of(header: Any) -> int:
    return int(header.stamp.sec * NANOSECONDS + header.stamp.nanosec)


def get_vector(field: Any, axes: str = "xyz") -> np.ndarray:
    return np.array([getattr(field, axis) for axis in axes])


def set_vector(field: Any, values: np.ndarray) -> None:
    for axis, value in zip("xyzw", values.tolist(), strict=False):
        setattr(field, axis, value)


def joint_state(stamp: int, names: Sequence[str], **fields: np.ndarray) -> JointState:
    """`fields` are any of position, velocity and effort."""
    message = JointState(name=list(names))
    message.header.stamp = to_time(stamp)
    for field, values in fields.items():
        setattr(message, field, array("d", values.astype(float).tobytes()))
    return message


def by_name(message: JointState, field: str, names: Sequence[str]) -> np.ndarray | None:
    """A field's values for these joints, whatever its order, or None if any is not there."""
    values = dict(zip(message.name, getattr(message, field), strict=False))
    return np.array([values[name] for name in names]) if values.keys() >= set(names) else None
