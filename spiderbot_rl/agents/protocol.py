"""What the training loop asks of an algorithm."""

from abc import ABC, abstractmethod
from typing import Any

from pydantic import Field
from torch import Tensor, nn

from spiderbot_rl.settings import Settings
from spiderbot_rl.tasks.protocol import Step

EXPLORING_STD = 0.2  # of the actions, for an algorithm that can learn from any


class AlgoConfig(Settings):
    """Each algorithm's settings extend this."""

    name: str
    discount: float = Field(ge=0, lt=1)
    team_reward: bool = False  # give every leg the mean of the legs' rewards, not its own
    # The exported actor moves this share of the way to the one that explores, at each update.
    # Such an average smooths out the noise of single updates.
    averaging: float = Field(gt=0, le=1)


class Actor(nn.Module):
    """The part of an agent that is exported. It neither explores nor sees the critic's features."""

    memory_size = 0

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The best actions (B, *action_shape) and the next memory (B, memory_size)."""
        raise NotImplementedError


class Agent(ABC):
    """Tensors cross this interface on the CPU, wherever the agent computes."""

    loss_names: tuple[str, ...]
    actor: Actor
    networks: nn.ModuleDict  # all of them: what fine-tuning takes over
    parts: dict[str, Any]  # whatever resuming needs, each with a state_dict; "networks" is one

    @abstractmethod
    def act(self, observation: Tensor) -> Tensor:
        """Exploring actions (B, *action_shape)."""

    @abstractmethod
    def learn(self, observation: Tensor, action: Tensor, step: Step) -> dict[str, float]:
        """Take in the outcome of the last `act`. Give the losses, if that led to an update."""

    def behaviour(self) -> tuple[Actor, list[float]]:
        """For a robot that explores by itself: an actor, and the spread of its joints' noise."""
        return self.actor, [EXPLORING_STD]

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.parts.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
