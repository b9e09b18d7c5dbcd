"""What the training loop asks of an algorithm."""

from typing import Any, Protocol

from torch import Tensor, nn

from spiderbot_rl.settings import Settings
from spiderbot_rl.tasks.protocol import Step


class AlgoConfig(Settings):
    """Each algorithm's settings extend this."""

    name: str


class Actor(nn.Module):
    """The part of an agent that is exported. It neither explores nor sees the critic's features."""

    memory_size = 0

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The best actions (B, L, A) and the next memory (B, memory_size)."""
        raise NotImplementedError


class Agent(Protocol):
    """Tensors cross this interface on the CPU, wherever the agent computes."""

    loss_names: tuple[str, ...]
    networks: nn.ModuleDict  # all of them, stored under "networks": what fine-tuning takes over

    @property
    def actor(self) -> Actor: ...

    def act(self, observation: Tensor) -> Tensor:
        """Exploring actions (B, L, A)."""

    def learn(self, observation: Tensor, action: Tensor, step: Step) -> dict[str, float]:
        """Take in the outcome of the last `act`. Give the losses, if that led to an update."""

    def state_dict(self) -> dict[str, Any]:
        """All that resuming needs, as tensors and plain values."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...
