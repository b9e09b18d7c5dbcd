"""Proximal policy optimisation (Schulman et al., 2017), with an advantage for each leg."""

import copy
import math
from typing import Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.distributions import Normal

from spiderbot_rl.agents.networks import LegNetwork, NetworkConfig, move_towards
from spiderbot_rl.agents.protocol import Actor, AlgoConfig
from spiderbot_rl.agents.rollout import Rollout, estimate_advantages
from spiderbot_rl.tasks.protocol import Spaces, Step

LOG_STD_RANGE = (math.log(0.02), math.log(2.0))
RATE_RANGE = (1e-5, 1e-2)


class PpoConfig(AlgoConfig):
    actor: NetworkConfig
    critic: NetworkConfig
    batch: int = Field(ge=16, le=1 << 20)
    epochs: PositiveInt
    minibatches: int = Field(ge=1, le=64)
    discount: float = Field(ge=0, lt=1)
    gae_lambda: float = Field(ge=0, le=1)
    clip: float = Field(gt=0, lt=1)
    entropy: NonNegativeFloat
    initial_std: float = Field(ge=0.02, le=2)
    learning_rate: float = Field(gt=0, le=1)
    target_kl: PositiveFloat | None
    max_gradient_norm: PositiveFloat
    averaging: float = Field(gt=0, le=1)


class GaussianActor(Actor):
    def __init__(self, config: NetworkConfig, spaces: Spaces, initial_std: float) -> None:
        super().__init__()
        self._features = spaces.actor_features
        self.mean = LegNetwork(config, spaces.legs, self._features, spaces.actions, 0.01)
        self.log_std = nn.Parameter(torch.full((spaces.actions,), math.log(initial_std)))

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.mean(observation), memory

    def distribution(self, observation: Tensor) -> Normal:
        std = self.log_std.clamp(*LOG_STD_RANGE).exp()
        return Normal(self.mean(observation[..., : self._features]), std, validate_args=False)


class Ppo:
    loss_names: tuple[str, ...] = ("actor", "critic", "entropy", "kl", "learning_rate")

    def __init__(self, config: PpoConfig, spaces: Spaces, robots: int, device: str) -> None:
        self._config, self._device = config, device
        self.explorer = GaussianActor(config.actor, spaces, config.initial_std).to(device)
        # Exported: a moving average of the explorer, which smooths out the noise of single updates.
        self.actor = copy.deepcopy(self.explorer).requires_grad_(False)
        self.critic = LegNetwork(config.critic, spaces.legs, spaces.critic_features, 1).to(device)
        self.networks = nn.ModuleDict(
            {"actor": self.actor, "explorer": self.explorer, "critic": self.critic}
        )
        groups = [{"params": network.parameters()} for network in (self.explorer, self.critic)]
        self._optimiser = torch.optim.Adam(groups, config.learning_rate, fused=True)
        self._rollout = Rollout(math.ceil(config.batch / robots), robots, spaces, device)

    @torch.no_grad()
    def act(self, observation: Tensor) -> Tensor:
        return self.explorer.distribution(observation.to(self._device)).rsample().cpu()

    def learn(self, observation: Tensor, action: Tensor, step: Step) -> dict[str, float]:
        return self._update() if self._rollout.add(observation, action, step) else {}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"networks": self.networks, "optimiser": self._optimiser}

    def _value(self, observation: Tensor) -> Tensor:
        """The critic predicts a mean reward, which is near 1 in size whatever the discount."""
        return self.critic(observation)[..., 0] / (1 - self._config.discount)

    def _update(self) -> dict[str, float]:
        config, rollout = self._config, self._rollout
        observation, action = rollout.observation.flatten(0, 1), rollout.action.flatten(0, 1)
        with torch.no_grad():
            old_log_prob = self.explorer.distribution(observation).log_prob(action).sum(-1)
            value = self._value(observation).view_as(rollout.reward)
            next_value = self._value(rollout.final_observation.flatten(0, 1)).view_as(value)
            advantage = estimate_advantages(
                rollout, value, next_value, config.discount, config.gae_lambda
            )
            returns, advantage = (advantage + value).flatten(0, 1), advantage.flatten(0, 1)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        for _ in range(config.epochs):
            losses = []
            for rows in torch.randperm(len(action)).chunk(config.minibatches):
                seen = observation[rows]
                policy = self.explorer.distribution(seen)
                log_ratio = policy.log_prob(action[rows]).sum(-1) - old_log_prob[rows]
                ratio = log_ratio.exp()
                clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
                gain = torch.minimum(ratio * advantage[rows], clipped * advantage[rows]).mean()
                entropy = policy.entropy().sum(-1).mean()
                miss = ((self._value(seen) - returns[rows]) * (1 - config.discount)).square().mean()

                self._optimiser.zero_grad()
                (miss - gain - config.entropy * entropy).backward()
                nn.utils.clip_grad_norm_(self.explorer.parameters(), config.max_gradient_norm)
                self._optimiser.step()
                kl = (ratio - 1 - log_ratio).mean()
                losses.append(torch.stack([-gain, miss, entropy, kl]).detach())

        move_towards(self.actor, self.explorer, config.averaging)
        last_epoch = torch.stack(losses).mean(0).tolist()
        rate = self._adapt_rate(kl=last_epoch[-1])
        return dict(zip(self.loss_names, [*last_epoch, rate], strict=True))

    def _adapt_rate(self, kl: float) -> float:
        """Steer the actor's learning rate so that each update moves it by about `target_kl`."""
        group = self._optimiser.param_groups[0]
        if self._config.target_kl is not None:
            factor = min(max(math.sqrt(self._config.target_kl / max(kl, 1e-9)), 0.67), 1.5)
            group["lr"] = min(max(group["lr"] * factor, RATE_RANGE[0]), RATE_RANGE[1])
        return float(group["lr"])
