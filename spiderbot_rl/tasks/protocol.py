"""What a learner sees of a task, whether it runs in this process or behind topics.

B robots, L legs, F features and A action values for each leg, M metrics.
"""

from typing import NamedTuple, Protocol

from torch import Tensor


class Spaces(NamedTuple):
    legs: int
    actor_features: int  # the first of a leg's features: all that a policy may use
    critic_features: int  # F: those, and then the simulator's truth
    actions: int  # A, each in [-1, 1]


class Step(NamedTuple):
    """One decision's outcome. A robot whose episode ends is reset within the same step."""

    observation: Tensor  # (B, L, F) to act on next: after any reset
    reward: Tensor  # (B, L): the team's terms plus each leg's own
    terminated: Tensor  # (B,) bool: nothing follows, so there is no value to bootstrap
    truncated: Tensor  # (B,) bool: cut off by the time limit
    final_observation: Tensor  # (B, L, F) where the action led: before any reset
    metrics: Tensor  # (M,) means over the robots; NaN where this step has nothing to tell


class Env(Protocol):
    metric_names: tuple[str, ...]

    def reset(self) -> Tensor:
        """Start every robot, and give the first observation (B, L, F)."""

    def step(self, action: Tensor) -> Step:
        """Apply actions (B, L, A)."""

    def close(self) -> None: ...
