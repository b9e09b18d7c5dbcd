"""A task on top of a simulator: actions in, transitions out."""

import numpy as np
import torch
from torch import Tensor

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.sim.protocol import Frame, Simulator
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.interface import Interface, as_float_tensor
from spiderbot_rl.tasks.moment import Body, Moment
from spiderbot_rl.tasks.protocol import Step
from spiderbot_rl.tasks.rewards import TERMS
from spiderbot_rl.tasks.walk import WalkTask


def metric_names(config: TaskConfig) -> tuple[str, ...]:
    terms = (f"reward/{name}" for name, weight in config.rewards.items() if weight)
    return (*WalkTask.metric_names, "reward", *terms)


class TaskEnv:
    """The `Env` that runs in this process. It owns the simulator."""

    frame: Frame  # the latest, once `reset` has been called
    _body: Body

    def __init__(self, robot: Robot, config: TaskConfig, simulator: Simulator, seed: int) -> None:
        self.metric_names = metric_names(config)
        self._robot, self._simulator, self._count = robot, simulator, simulator.count
        self._random = np.random.default_rng([seed, 1])  # apart from the simulator's stream
        self._task = WalkTask(robot, config, self._count, self._random)
        self._interface = Interface(robot, config)
        self._terms = [(TERMS[name], weight) for name, weight in config.rewards.items() if weight]
        self._episode_steps = round(config.episode_seconds / robot.control_period)
        self._age = np.zeros(self._count, int)
        self._drift = np.zeros((self._count, 3))
        self._drift_response = config.gait_frequency * robot.control_period
        self._state = torch.zeros(self._count, self._interface.state_size)
        spaces = self._interface.spaces
        self._observation = torch.zeros(self._count, spaces.legs, spaces.critic_features)

    def reset(self) -> Tensor:
        self._restart(np.arange(self._count))
        # Spread the time limits out, so that each batch holds every stage of an episode.
        self._age = np.arange(self._count) * self._episode_steps // self._count
        return self._observation

    def step(self, action: Tensor) -> Step:
        interface, before = self._interface, self._body
        last_action = interface.held_action(self._state).numpy()
        swing = interface.swing(self._observation).numpy()
        target, self._state = interface.act(action, self._state)
        self.frame = self._simulator.step(target.numpy())
        self._body = Body(self._robot, self.frame.truth)
        held = interface.held_action(self._state).numpy()
        now = Moment(before, self._body, self._task.command, self._drift, swing, held, last_action)

        terms = np.zeros((len(self._terms), *swing.shape), np.float32)
        for row, (term, weight) in zip(terms, self._terms, strict=True):
            row[:] = weight * term(now)
        means = terms.mean(axis=(1, 2))
        metrics = np.array([*self._task.metrics(now), means.sum(), *means])

        self._age += 1
        self._drift = self._drift + self._drift_response * (now.error - self._drift)
        terminated = self._task.terminated(now)
        truncated = ~terminated & (self._age >= self._episode_steps)
        self._task.advance()
        final, self._state = self._observe(self.frame)
        self._observation = final
        if len(ended := np.flatnonzero(terminated | truncated)):
            self._restart(ended)
        return Step(
            observation=self._observation,
            reward=torch.from_numpy(terms.sum(axis=0)),
            terminated=torch.from_numpy(terminated),
            truncated=torch.from_numpy(truncated),
            final_observation=final,
            metrics=as_float_tensor(metrics),
        )

    def close(self) -> None:
        self._simulator.close()

    def _restart(self, which: np.ndarray) -> None:
        self._task.reset(which)
        self._age[which] = self._drift[which] = 0
        self._state[which] = 0
        self.frame = self._simulator.reset(which)
        self._body = Body(self._robot, self.frame.truth)
        observation, state = self._observe(self.frame)
        self._observation = self._observation.clone()
        self._observation[which], self._state[which] = observation[which], state[which]

    def _observe(self, frame: Frame) -> tuple[Tensor, Tensor]:
        values = frame.readings._asdict() | {"command": self._task.command}
        tensors = {name: as_float_tensor(value) for name, value in values.items()}
        measured, state = self._interface.observe(tensors, self._state)
        known = self._body.critic_features(self._interface.held_action(state).numpy(), self._drift)
        return torch.cat([measured, torch.from_numpy(known)], 2), state
