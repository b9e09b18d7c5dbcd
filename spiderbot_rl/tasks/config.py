"""A task's settings. config/tasks/ has the values and explains them."""

from typing import Literal

from pydantic import Field, PositiveFloat, field_validator

from spiderbot_rl.settings import Settings, unknown_key
from spiderbot_rl.tasks.rewards import TERMS


class TaskConfig(Settings):
    name: Literal["walk"]
    episode_seconds: float = Field(ge=0.1)
    action_scale: float = Field(gt=0, le=3.2)  # rad
    action_response: float = Field(gt=0, le=1)
    joint_response: float = Field(ge=0, le=1)
    gait_frequency: float = Field(gt=0, le=5)  # Hz
    command_seconds: PositiveFloat
    stop_share: float = Field(ge=0, le=1)
    rewards: dict[str, float]

    @field_validator("rewards")
    @classmethod
    def _known_terms(cls, weights: dict[str, float]) -> dict[str, float]:
        for name in weights:
            if name not in TERMS:
                raise unknown_key(name, TERMS)
        return weights
