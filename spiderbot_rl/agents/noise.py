"""Exploration noise. Every joint of every robot has a process of its own."""

import math
from typing import Literal

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from spiderbot_rl.settings import Settings


class NoiseConfig(Settings):
    kind: Literal["gaussian", "ornstein_uhlenbeck"]
    std: NonNegativeFloat  # in the long run, for either kind
    theta: float = Field(default=0.15, gt=0, le=1)  # Ornstein-Uhlenbeck's pull back to 0, a step


class Noise:
    def __init__(self, config: NoiseConfig, shape: tuple[int, ...]) -> None:
        self._kept = 0.0 if config.kind == "gaussian" else 1 - config.theta
        self._kick = config.std * math.sqrt(1 - self._kept**2)
        self._value = torch.zeros(shape)

    def sample(self) -> Tensor:
        self._value = self._kept * self._value + self._kick * torch.randn_like(self._value)
        return self._value

    def reset(self, ended: Tensor) -> None:
        self._value = self._value * ~ended[:, None, None]
