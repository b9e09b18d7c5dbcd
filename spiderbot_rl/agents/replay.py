"""Replay in preallocated arrays: uniform or prioritised, with n-step returns and sequences."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from spiderbot_rl.errors import InputError
from spiderbot_rl.settings import Settings
from spiderbot_rl.tasks.protocol import Spaces, Step

COPIES = 3  # in memory while a checkpoint is written: the arrays, a copy, and the file's bytes


class ReplayConfig(Settings):
    capacity: int = Field(ge=100)  # transitions
    n_step: int = Field(default=1, ge=1, le=64)
    prioritised: bool = False  # as in Schaul et al., 2016
    alpha: float = Field(default=0.6, ge=0, le=1)
    beta: float = Field(default=0.6, ge=0, le=1)  # at first; it rises to 1
    beta_updates: PositiveInt = 100_000
    epsilon: PositiveFloat = 1e-6


class Batch(NamedTuple):
    """K transitions, each with its n-step return."""

    observation: Tensor  # (K, L, F)
    action: Tensor
    reward: Tensor  # (K, L): the discounted sum over up to n steps
    next_observation: Tensor  # (K, L, F) after those steps
    discount: Tensor  # (K, 1) on the value there: 0 after a terminal state
    weight: Tensor  # (K, 1): undoes the bias of prioritised sampling
    time: Tensor  # (K,) rows of the replay, counted from its first ever
    last_time: Tensor  # (K,) the row that `next_observation` is from
    robot: Tensor  # (K,)


def available_memory() -> int:
    """Bytes: the machine's, or its container's limit if that is less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


class Replay:
    """A ring of rows, each holding one step of every robot. It stays on the CPU."""

    def __init__(self, config: ReplayConfig, spaces: Spaces, robots: int, discount: float) -> None:
        self._config, self._discount, self._robots = config, discount, robots
        self._rows = max(math.ceil(config.capacity / robots), 2 * config.n_step)
        features = (spaces.legs, spaces.critic_features)
        layout = {
            "observation": (features, torch.float16),
            "final_observation": (features, torch.float16),
            "action": (spaces.action_shape, torch.float32),
            "reward": ((spaces.legs,), torch.float32),
            "terminated": ((), torch.bool),
            "ended": ((), torch.bool),
            "priority": ((), torch.float32),
        }
        each = sum(math.prod(shape) * kind.itemsize for shape, kind in layout.values())
        size, limit = self._rows * robots * each, available_memory()
        if COPIES * size > limit:
            raise InputError(
                f"A replay of {config.capacity:,} transitions takes {size / 1e9:.1f} GB, and "
                f"{COPIES} times that while it is saved. This machine has {limit / 1e9:.1f} GB. "
                f"Lower algo.replay.capacity to {limit // (2 * COPIES * each):,}."
            )
        self.arrays = {  # not zeroed, so a page costs memory only once it is used
            name: torch.empty((self._rows, robots, *shape), dtype=kind)
            for name, (shape, kind) in layout.items()
        }
        self.rows_written = 0
        self._top_priority = 1.0

    def __len__(self) -> int:
        return self._filled * self._robots

    @property
    def _filled(self) -> int:
        return min(self.rows_written, self._rows)

    @property
    def oldest(self) -> int:
        return self.rows_written - self._filled

    def add(self, observation: Tensor, action: Tensor, step: Step) -> None:
        given: dict[str, Any] = {"observation": observation, "action": action}
        given["priority"] = self._top_priority
        for name, array in self.arrays.items():
            array[self.rows_written % self._rows] = (
                given[name] if name in given else getattr(step, name)
            )
        self.rows_written += 1

    def read(self, name: str, time: Tensor, robot: Tensor) -> Tensor:
        values = self.arrays[name][time % self._rows, robot]
        return values.float() if values.is_floating_point() else values

    def sample(self, count: int, updates: int, length: int = 1) -> Batch:
        """`count` runs of `length` steps, flattened time-first. `updates` sets beta."""
        config = self._config
        if config.prioritised:
            priority = self.arrays["priority"][: self._filled].flatten()
            total = priority.double().cumsum(0)
            index = torch.searchsorted(total, torch.rand(count, dtype=total.dtype) * total[-1])
            beta = config.beta + (1 - config.beta) * min(updates / config.beta_updates, 1)
            weight = (priority[index] / priority[index].min()) ** -beta
        else:
            index, weight = torch.randint(len(self), (count,)), torch.ones(count)
        first = self.oldest + (index // self._robots - self.oldest) % self._rows
        time = (first + torch.arange(length)[:, None]).clamp(max=self.rows_written - 1).flatten()
        return self._gather(time, (index % self._robots).repeat(length), weight.repeat(length))

    def _gather(self, time: Tensor, robot: Tensor, weight: Tensor) -> Batch:
        reward, last = self.read("reward", time, robot), time
        for n in range(1, self._config.n_step):
            going = ~self.read("ended", last, robot) & (last + 1 < self.rows_written)
            last = last + going
            reward += self._discount**n * going[:, None] * self.read("reward", last, robot)
        discount = self._discount ** (last - time + 1) * ~self.read("terminated", last, robot)
        return Batch(
            observation=self.read("observation", time, robot),
            action=self.read("action", time, robot),
            reward=reward,
            next_observation=self.read("final_observation", last, robot),
            discount=discount[:, None],
            weight=weight[:, None],
            time=time,
            last_time=last,
            robot=robot,
        )

    def reprioritise(self, batch: Batch, error: Tensor) -> None:
        """`error` (K,) is each transition's absolute TD error."""
        if self._config.prioritised:
            priority = (error.cpu() + self._config.epsilon) ** self._config.alpha
            self.arrays["priority"][batch.time.cpu() % self._rows, batch.robot.cpu()] = priority
            self._top_priority = max(self._top_priority, float(priority.max()))

    def state_dict(self) -> dict[str, Any]:
        arrays = {name: array[: self._filled].clone() for name, array in self.arrays.items()}
        if self.rows_written:  # a resumed run starts new episodes, so these end here
            arrays["ended"][(self.rows_written - 1) % self._rows] = True
        return {"arrays": arrays, "rows": self.rows_written, "top_priority": self._top_priority}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows_written, self._top_priority = state["rows"], state["top_priority"]
        for name, array in self.arrays.items():
            array[: self._filled] = state["arrays"][name]
