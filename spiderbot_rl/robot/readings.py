"""What the real robot measures."""

from typing import NamedTuple

import numpy as np


class Readings(NamedTuple):
    """One row for each robot. The field names are the policy file's input names."""

    joint_position: np.ndarray  # (B, J) rad
    joint_velocity: np.ndarray  # (B, J) rad/s
    orientation: np.ndarray  # (B, 4) x, y, z, w
    angular_velocity: np.ndarray  # (B, 3) rad/s, body frame


class Feedback(NamedTuple):
    """What one robot's servos answered in one cycle: (J,) each, NaN where there was no answer."""

    position: np.ndarray  # rad
    velocity: np.ndarray  # rad/s
    temperature: np.ndarray  # degrees Celsius
    voltage: np.ndarray  # V

    @classmethod
    def silent(cls, joints: int) -> "Feedback":
        return cls(*np.full((4, joints), np.nan))
