"""The table of physics engines. An engine is imported only when it is used."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from spiderbot_rl.errors import InputError, suggest
from spiderbot_rl.robot.description import Robot
from spiderbot_rl.sim.protocol import Engine


class Entry(NamedTuple):
    module: str  # holds create(robot, count) -> Engine
    install: str


ENGINES = {
    "mujoco": Entry("spiderbot_rl.sim.mujoco_engine", "pip install mujoco"),
}


def load_engine(name: str) -> Callable[[Robot, int], Engine]:
    """The function that starts a number of robots in this engine."""
    if name not in ENGINES:
        raise InputError(f"There is no simulator called '{name}'. {suggest(name, ENGINES)}")
    try:
        return import_module(ENGINES[name].module).create
    except ImportError as error:
        remedy = ENGINES[name].install
        raise InputError(f"Cannot load {name} ({error}). Install it: {remedy}") from None
