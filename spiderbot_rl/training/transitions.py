"""Transitions from what a robot measured and was told, with no simulator."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.robot.readings import Stretch
from spiderbot_rl.sim.protocol import Truth
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.env import TASKS
from spiderbot_rl.tasks.estimate import estimate_truth
from spiderbot_rl.tasks.interface import Interface, State
from spiderbot_rl.tasks.moment import Body, Moment, over_decision
from spiderbot_rl.tasks.observations import Context
from spiderbot_rl.tasks.protocol import EPISODE_COLUMNS, Step
from spiderbot_rl.tasks.rewards import weigh
from spiderbot_rl.tasks.tensors import as_float_tensor


class Episode(NamedTuple):
    """N decisions in a row."""

    observation: Tensor  # (N + 1, L, F)
    action: Tensor  # (N, L, joints a leg)
    reward: Tensor  # (N, L)
    metrics: Tensor  # (M,) means over the episode
    summary: Tensor  # (1, EPISODE_COLUMNS)

    @property
    def terminated(self) -> Tensor:
        return self.summary[:, -1] > 0

    def steps(self) -> Iterator[tuple[Tensor, Tensor, Step]]:
        """Each observation, action and outcome, as an environment of one robot gives them."""
        ending, nothing = self.terminated, torch.zeros(0, len(EPISODE_COLUMNS))
        for n in range(len(self.action)):
            last, after = n + 1 == len(self.action), self.observation[None, n + 1]
            outcome = self.reward[None, n], ending & last, ~ending & last
            step = Step(after, *outcome, after, self.metrics, self.summary if last else nothing)
            yield self.observation[None, n], self.action[None, n], step


class Rebuilder:
    """Sees a recording as the task's own controller would have, had it chosen those targets."""

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        self._robot, self._config = robot, config
        self._interface = Interface(robot, config)
        self._task = TASKS[config.name](robot, config, 1, np.random.default_rng(0))

    def episode(self, stretch: Stretch, fresh: bool = True) -> Episode | None:
        """Up to the first ending. `fresh` means that the controller started with the stretch."""
        interface, robot, ticks = self._interface, self._robot, self._interface.ticks
        if (count := (stretch.ticks - 1) // ticks) < 1:
            return None
        stretch = stretch.cut(0, count * ticks + 1)
        truth = estimate_truth(robot, stretch)
        held = interface.action_behind(as_float_tensor(stretch.joint_target))
        seen, context, state = self._observe(stretch, truth, held, fresh)

        # A decision's truth is that of the periods since the one before. The first has one row.
        rows = (np.arange(count + 1) * ticks - np.arange(ticks)[::-1, None]).clip(0)
        at_decisions = over_decision([_take(truth, each) for each in rows])
        by_leg = state.held.numpy().reshape(count + 1, robot.legs.count, -1)
        now = Moment(
            before=Body(robot, _take(at_decisions, slice(-1))),
            after=Body(robot, _take(at_decisions, slice(1, None))),
            command=context.command[:-1].numpy(),
            aim=context.command[:-1].numpy() * self._config.overreach,
            swing=interface.swing(context)[:-1].numpy(),
            action=by_leg[1:],
            last_action=by_leg[:-1],
            period=ticks * robot.control_period,
            goal_distance=self._config.goal_distance,
        )
        terms, endings = weigh(self._config.rewards, now), self._task.ending(now)
        kept = int(np.flatnonzero(np.append(endings[:-1], 1))[0]) + 1
        means, x = terms[:, :kept].mean(axis=(1, 2)), now.truth.position[:kept, 0]
        seconds = kept * now.period
        return Episode(
            observation=interface.add_truth(seen, Body(robot, at_decisions), state)[: kept + 1],
            action=interface.undo_decision(state)[:kept],
            reward=torch.from_numpy(terms.sum(axis=0))[:kept],
            metrics=torch.tensor([*self._task.metrics(now), means.sum(), *means]).float(),
            summary=torch.tensor([[x.max(), x[-1] / seconds, seconds, endings[kept - 1]]]).float(),
        )

    def _observe(
        self, stretch: Stretch, truth: Truth, held: Tensor, fresh: bool
    ) -> tuple[Tensor, Context, State]:
        """At each decision, with time for the batch axis."""
        interface = self._interface
        known = truth._asdict() | {"command": stretch.command}
        columns = {name: as_float_tensor(known[name])[:, None] for name in interface.input_sizes}
        state = interface.initial_state(1)
        if not fresh:
            state = state._replace(phase=self._first_phase(stretch), held=held[:1])
        log = []
        for t in range(stretch.ticks):
            seen, context, state = interface.observe({k: v[t] for k, v in columns.items()}, state)
            if t % interface.ticks == 0:
                log.append((seen, *context, *state))
            state = state._replace(held=held[None, t])
        seen, *parts = map(torch.cat, zip(*log, strict=True))
        return seen, Context(*parts[: len(context)]), State(*parts[len(context) :])

    def _first_phase(self, stretch: Stretch) -> Tensor:
        """Where the gait clock stood, going by when the feet were told to rise until a stop."""
        robot = self._robot
        ticks = int(np.append(stretch.command.any(axis=1), False).argmin())
        height = robot.foot_positions(stretch.joint_target)[:ticks, :, 2] - robot.legs.feet[:, 2]
        elapsed = np.arange(1, ticks + 1)[:, None] * robot.control_period
        turns = self._config.gait_frequency * elapsed + robot.legs.phases
        # Targets rise about this much sooner than the clock, to make up for the servo's lag.
        lead = self._config.gait_frequency * (robot.servo.delay + robot.servo.lag)
        angle = np.angle((height * np.exp(-2j * np.pi * turns)).sum())
        return torch.tensor([[(angle / (2 * np.pi) + 0.25 - lead) % 1]]).float()


def _take(truth: Truth, rows: slice | np.ndarray) -> Truth:
    return Truth(*(field[rows] for field in truth))
