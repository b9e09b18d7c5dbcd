"""The walk task: follow a velocity command in any direction, and stop."""

import numpy as np

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.moment import Moment
from spiderbot_rl.tasks.protocol import ENDINGS


class WalkTask:
    metric_names = ("speed_error", "turn_error", "falls")

    def __init__(
        self, robot: Robot, config: TaskConfig, count: int, random: np.random.Generator
    ) -> None:
        self._command = np.zeros((count, 3))
        self.inputs = {"command": self._command}  # for the policy
        self._slowest, self._fastest = robot.config.commands.bounds()
        self._change_chance = (
            config.decision_period or robot.control_period
        ) / config.command_seconds
        self._stop_share, self._random = config.stop_share, random

    def reset(self, which: np.ndarray) -> None:
        """Draw new commands. People mostly drive along one or two axes, so each is often 0."""
        random, count = self._random, len(which)
        used = random.random((count, 3)) < 0.4
        used[np.arange(count), random.integers(3, size=count)] = True
        used &= random.random((count, 1)) >= self._stop_share
        self._command[which] = used * random.uniform(self._slowest, self._fastest, (count, 3))

    def advance(self) -> None:
        changing = np.flatnonzero(self._random.random(len(self._command)) < self._change_chance)
        if len(changing):
            self.reset(changing)

    def ending(self, now: Moment) -> np.ndarray:
        """(B,) indices into ENDINGS; 0 for a robot that goes on."""
        return now.truth.fallen * ENDINGS.index("fall")

    def metrics(self, now: Moment) -> list[float]:
        forward, left, turn = now.error.T
        return [np.hypot(forward, left).mean(), np.abs(turn).mean(), now.truth.fallen.mean()]
