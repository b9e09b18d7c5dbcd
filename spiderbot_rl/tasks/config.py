"""A task's settings. config/tasks/ has the values and explains them."""

import math
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, field_validator

from spiderbot_rl.errors import InputError
from spiderbot_rl.settings import Settings, unknown_key
from spiderbot_rl.tasks.rewards import TERMS

Factor = Annotated[float, Field(ge=0.5, le=2)]


class TaskConfig(Settings):
    name: Literal["walk", "goal"]
    episode_seconds: float = Field(ge=0.1, le=86_400)
    observation: Literal["onboard", "full"] = "onboard"
    actions: Literal["continuous", "combinations", "single_joint"] = "continuous"
    decision_period: float | None = Field(default=None, gt=0, le=5)  # s; None: the control period
    action_scale: float = Field(gt=0, le=3.2)  # rad
    action_response: float = Field(gt=0, le=1)
    joint_response: float = Field(ge=0, le=1)
    mirror: bool = False
    gait_frequency: float = Field(gt=0, le=5)  # Hz
    # Of the walk task.
    command_seconds: PositiveFloat = 2.5
    overreach: tuple[Factor, Factor, Factor] = (1.0, 1.0, 1.0)  # forward, left, turn
    stop_share: float = Field(default=0.0, ge=0, le=1)
    # Of the goal task.
    goal_distance: float = Field(default=3.0, gt=0, le=100)  # m
    pace: PositiveFloat = 0.4  # m/s
    rewards: dict[str, float]

    @field_validator("rewards")
    @classmethod
    def _known_terms(cls, weights: dict[str, float]) -> dict[str, float]:
        for name in weights:
            if name not in TERMS:
                raise unknown_key(name, TERMS)
        return weights

    def ticks(self, control_period: float) -> int:
        """Control periods in a decision."""
        ticks = (self.decision_period or control_period) / control_period
        if not math.isclose(ticks, round(ticks)):
            raise InputError(
                f"task.decision_period is {self.decision_period} s. "
                f"Make it a multiple of the robot's control period, {control_period} s."
            )
        return round(ticks)
