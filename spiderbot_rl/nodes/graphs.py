"""Each graph of nodes, described once, for both `ros2 launch` and `spiderbot launch`."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from spiderbot_rl.control.pairing import CONFIG_FILE, load_pair
from spiderbot_rl.errors import InputError, suggest
from spiderbot_rl.files import user_path
from spiderbot_rl.process import LAUNCHED
from spiderbot_rl.settings import read_yaml, validate
from spiderbot_rl.sim.config import SimConfig
from spiderbot_rl.sim.engines import DEFAULT_ENGINE, Entry, find_engine, require_engine

Arguments = Mapping[str, str]  # an empty value stands for one that is not given


class NodeSpec(NamedTuple):
    executable: str
    parameters: Mapping[str, str | bool]


class Graph(NamedTuple):
    """It ends when its first node does, or when any other fails."""

    arguments: Mapping[str, str]  # each one's description
    nodes: Callable[[Arguments], list[NodeSpec]]


class Plan(NamedTuple):
    nodes: list[NodeSpec]
    namespace: str
    remappings: list[tuple[str, str]]
    environment: dict[str, str]


SIM_TIME = {"use_sim_time": True}
COMMON = {
    "sim": "Physics engine: mujoco (default), pybullet or gazebo",
    "gui": "true to show the engine's own window",
    "robot": "A bundled robot's name, or a robot's YAML file",
    "seed": "Default: 0",
    "network": "true to let other machines see the nodes, as far as ROS is set to",
    "namespace": "For the nodes and their topics. Default: none, unless another graph runs there",
}
TRAINING = {
    "task": "What to learn. Default: walk",
    "algo": "The algorithm. Default: ppo",
    "steps": "Stop by this total of steps",
    "minutes": "Stop after this long",
    "out": "A new folder for the run. Default: one under runs/",
    "resume": "A run folder to go on with",
    "init": "A run folder whose networks are to be fine-tuned",
    "config": "A YAML file of settings to lay over the defaults",
    "set": "KEY=VALUE settings, separated by spaces",
    "device": "Where the networks learn: cpu or cuda",
}
DRIVING = {
    "policy": "An .onnx file or a run folder. Default: the pretrained policy",
    "stamped_cmd_vel": "true if cmd_vel is a TwistStamped",
    "cmd_vel_timeout": "Seconds after which a command lapses. Default: 0.5",
}


def _pick(arguments: Arguments, *names: str) -> dict[str, str | bool]:
    return {name: arguments[name] for name in names if arguments.get(name)}


def _switch(arguments: Arguments, name: str) -> bool:
    value = arguments.get(name, "").lower()
    if value not in ("", "true", "false"):
        raise InputError(f"{name} is '{value}'. Write {name}:=true or {name}:=false.")
    return value == "true"


def _engine(arguments: Arguments) -> Entry:
    return require_engine(arguments.get("sim") or DEFAULT_ENGINE, _switch(arguments, "gui"))


def _train_sim(arguments: Arguments) -> list[NodeSpec]:
    training = _pick(arguments, "sim", "robot", "seed", *TRAINING) | SIM_TIME
    window = _pick(arguments, "gui") | SIM_TIME
    batched = _engine(arguments).batched
    if resumed := arguments.get("resume"):  # it goes on with the robots that it had
        stored = read_yaml(user_path(resumed) / CONFIG_FILE).get("sim")
        sim = validate(SimConfig, stored, resumed)
        batched = find_engine(sim.engine).batched or sim.robots > 1
    if batched:
        return [NodeSpec("learner_node", training), NodeSpec("env_node", window)]
    # One robot behind the joint topics, as the physical one is.
    return [
        NodeSpec("learner_node", training | {"robots": "1"}),
        NodeSpec("env_node", {"simulate": False} | SIM_TIME),
        NodeSpec("sim_node", {"lockstep": True} | window),
    ]


def _deploy(arguments: Arguments) -> list[NodeSpec]:
    # Bad input is refused here, once, and not by each node.
    _engine(arguments)
    load_pair(arguments.get("policy") or None, arguments.get("robot") or None)
    return [
        NodeSpec("sim_node", _pick(arguments, "sim", "gui", "robot", "seed", "policy") | SIM_TIME),
        NodeSpec("policy_node", _pick(arguments, *DRIVING) | SIM_TIME),
    ]


GRAPHS = {
    "train_sim": Graph(COMMON | TRAINING, _train_sim),
    "deploy": Graph(COMMON | DRIVING, _deploy),
}


def parse_arguments(name: str, words: list[str]) -> dict[str, str]:
    if name not in GRAPHS:
        raise InputError(f"There is no launch called '{name}'. {suggest(name, GRAPHS)}")
    arguments = {}
    for word in words:
        key, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"'{word}' is not a launch argument. Write NAME:=VALUE.")
        if key not in GRAPHS[name].arguments:
            raise InputError(f"{name} takes no '{key}'. {suggest(key, GRAPHS[name].arguments)}")
        arguments[key] = value
    return arguments


def plan(name: str, arguments: Arguments) -> Plan:
    nodes = GRAPHS[name].nodes(arguments)
    namespace = _claim_namespace(arguments.get("namespace", "").strip("/"))
    environment = {"PYTHONUNBUFFERED": "1", LAUNCHED: "1"}
    # A sourced Jazzy discovers across the subnet, where two people's simulations would mix.
    if not _switch(arguments, "network"):
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    remappings = [("/clock", "clock")] if namespace else []
    return Plan(nodes, f"/{namespace}", remappings, environment)


def _claim_namespace(wanted: str) -> str:
    """Keep this machine's graphs apart: the second in a ROS domain moves to /run2, and so on."""
    if wanted and not all(part.isidentifier() and part.isascii() for part in wanted.split("/")):
        raise InputError(f"'{wanted}' is not a ROS namespace. Use letters, digits and underscores.")
    if _lock(wanted):
        return wanted
    if wanted:
        raise InputError(f"Another launch is running in /{wanted}. Choose another namespace.")
    namespace = next(name for n in count(2) if _lock(name := f"run{n}"))
    print(f"Another launch is running here, so this one is in /{namespace}", file=sys.stderr)
    return namespace


def _lock(namespace: str) -> bool:
    """The lock lasts as long as this process."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    name = f"spiderbot-{os.getuid()}-{domain}-{namespace}.lock".replace("/", ".")
    handle = os.open(Path(tempfile.gettempdir()) / name, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        return False
    return True
