"""The table of algorithms. Each name also has a file in config/algorithms/."""

from collections.abc import Callable
from typing import Any, NamedTuple

from spiderbot_rl.agents.ppo import Ppo, PpoConfig
from spiderbot_rl.agents.protocol import Agent, AlgoConfig
from spiderbot_rl.tasks.protocol import Spaces


class Algorithm(NamedTuple):
    config: type[AlgoConfig]
    build: Callable[[Any, Spaces, int, str], Agent]  # its config, spaces, robots, device


ALGORITHMS = {"ppo": Algorithm(PpoConfig, Ppo)}
