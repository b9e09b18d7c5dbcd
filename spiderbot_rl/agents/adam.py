"""Adam (Kingma and Ba, 2015) with decoupled weight decay, on one flat array.

On networks this small, torch.optim spends longer on each tensor's bookkeeping than on the sums,
and its first use imports torch's compiler, which takes seconds.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

BETAS, EPSILON = (0.9, 0.999), 1e-8


class Adam:
    """The parameters become views of its array, so move them to their device first."""

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        rate: float,
        weight_decay: float = 0.0,
        max_gradient_norm: float | None = None,
    ) -> None:
        self.parameters, self.rate = list(parameters), rate
        self._decay, self._max_norm = weight_decay, max_gradient_norm
        self._flat = torch.cat([each.detach().flatten() for each in self.parameters])
        parts = self._flat.split([each.numel() for each in self.parameters])
        for each, part in zip(self.parameters, parts, strict=True):
            each.data = part.view_as(each)
        self._mean, self._square = torch.zeros_like(self._flat), torch.zeros_like(self._flat)
        self._steps = 0

    def step(self, gradients: Iterable[Tensor]) -> None:
        gradient = torch.cat([each.flatten() for each in gradients])
        if self._max_norm:
            gradient *= (self._max_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        self._steps += 1
        first, second = (1 - beta**self._steps for beta in BETAS)  # undo the start at zero
        self._mean.lerp_(gradient, 1 - BETAS[0])
        self._square.lerp_(gradient.square(), 1 - BETAS[1])
        if self._decay:
            self._flat *= 1 - self.rate * self._decay
        spread = self._square.sqrt().add_(EPSILON * math.sqrt(second))
        self._flat.addcdiv_(self._mean, spread, value=-self.rate * math.sqrt(second) / first)

    def state_dict(self) -> dict[str, Any]:
        moments = {"mean": self._mean.clone(), "square": self._square.clone()}
        return {"rate": self.rate, "steps": self._steps, **moments}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rate, self._steps = state["rate"], state["steps"]
        self._mean.copy_(state["mean"])
        self._square.copy_(state["square"])


def descend(loss: Tensor, *optimisers: Adam) -> Tensor:
    """One step, with gradients for these optimisers' parameters alone. Returns the loss."""
    parameters = [each for optimiser in optimisers for each in optimiser.parameters]
    gradients = iter(torch.autograd.grad(loss, parameters))
    for optimiser in optimisers:
        optimiser.step([next(gradients) for _ in optimiser.parameters])
    return loss.detach()
