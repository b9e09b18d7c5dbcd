"""Where a policy's velocity command comes from: cmd_vel, or the direction of the goal."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.tensors import as_float_tensor, heading

STOP_BELOW = 0.01  # a command under this, in m/s and rad/s, means stop
STEERING = 1.5  # rad/s for each radian that the robot faces away from the goal


class GivenCommand:
    """The walk task's: an input of the policy, clipped to what was trained."""

    inputs: ClassVar = {"command": 3}
    state_size = 0

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        self._slowest, self._fastest = as_float_tensor(robot.config.commands.bounds())

    def __call__(self, values: Mapping[str, Tensor], state: Tensor) -> tuple[Tensor, Tensor]:
        command = values["command"].maximum(self._slowest).minimum(self._fastest)
        return command * (command.abs().amax(1, keepdim=True) > STOP_BELOW).float(), state


class GoalBearing:
    """The goal task's: onwards in the direction that the robot first faced, which is its state."""

    inputs: ClassVar = {"orientation": 4}
    state_size = 2

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        self._pace = config.pace * robot.scale

    def __call__(self, values: Mapping[str, Tensor], state: Tensor) -> tuple[Tensor, Tensor]:
        now = heading(values["orientation"])
        first = torch.where((state * state).sum(1, keepdim=True) > 0.5, state, now)
        ahead = (first * now).sum(1)
        left = first[:, 1] * now[:, 0] - first[:, 0] * now[:, 1]
        return torch.stack([self._pace * ahead, self._pace * left, STEERING * left], 1), first
