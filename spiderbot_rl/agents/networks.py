"""Networks that take each leg's features (..., L, inputs) to its outputs (..., L, outputs)."""

from itertools import pairwise
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from spiderbot_rl.settings import Settings


class NetworkConfig(Settings):
    # shared: one small network, run once for each leg. whole_body: one network over all legs.
    layout: Literal["shared", "whole_body"]
    hidden: tuple[Annotated[int, Field(ge=1, le=8192)], ...] = Field(min_length=1, max_length=16)


class LegNetwork(nn.Module):
    def __init__(
        self, config: NetworkConfig, legs: int, inputs: int, outputs: int, output_gain: float = 1.0
    ) -> None:
        """A small `output_gain` starts an actor at the standing pose."""
        super().__init__()
        self._legs, self._outputs = legs, outputs
        self._whole_body = config.layout == "whole_body"
        width = legs if self._whole_body else 1
        sizes = (inputs * width, *config.hidden)
        layers: list[nn.Module] = []
        for fan_in, fan_out in pairwise(sizes):
            layers += [nn.Linear(fan_in, fan_out), nn.SiLU()]
        head = nn.Linear(sizes[-1], outputs * width)
        with torch.no_grad():
            head.weight *= output_gain
            head.bias.zero_()
        self.layers = nn.Sequential(*layers, head)

    def forward(self, features: Tensor) -> Tensor:
        if not self._whole_body:
            return self.layers(features)
        return self.layers(features.flatten(1)).reshape(-1, self._legs, self._outputs)


@torch.no_grad()
def move_towards(follower: nn.Module, leader: nn.Module, share: float) -> None:
    """Move each of the follower's weights by `share` of the way to the leader's."""
    for weight, goal in zip(follower.parameters(), leader.parameters(), strict=True):
        weight.lerp_(goal, share)
