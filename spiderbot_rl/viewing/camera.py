"""The view that videos and reports share: orthographic, from the front right, and following."""

import numpy as np

from spiderbot_rl.robot.rotations import quaternion_to_matrix, rpy_to_quaternion
from spiderbot_rl.viewing.figure import Figure

FRAME_PERIOD = 0.04  # s
GRID = 0.1  # m between the lines on the ground
FIELD = 3.6  # the picture's width, in the figure's radii
# Its rows are the picture's right, down and depth, in the world.
VIEW = quaternion_to_matrix(rpy_to_quaternion(*np.radians([-116, 0, 52]))).T
SUN = np.array([0.3, -0.2, 1.0])  # the way to the light
FLATTEN = np.eye(3) - np.outer(SUN, [0, 0, 1])  # takes a point to its shadow


class Camera:
    """Pixels count right and down from the top left corner."""

    def __init__(self, figure: Figure, width: int) -> None:
        self.width, self.height = width, width * 9 // 16
        self.zoom = width / (FIELD * figure.radius)  # pixels a metre
        self.view = self.zoom * VIEW
        # Where the ground under the robot appears.
        centre = np.array([self.width / 2, self.height / 2, 0])
        self.origin = centre - self.view @ [0, 0, 0.6 * figure.robot.stand_height]


def frame_stride(control_period: float) -> int:
    """Control periods from one picture to the next."""
    return max(round(FRAME_PERIOD / control_period), 1)
