"""Each graph of nodes, described once, for both `ros2 launch` and `spiderbot launch`."""

import fcntl
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from spiderbot_rl.control.pairing import CONFIG_FILE, load_pair
from spiderbot_rl.control.policy import check_sensors
from spiderbot_rl.errors import InputError, name_some, suggest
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


HARDWARE_KINDS = ("feetech", "dynamixel", "pca9685", "ros2_control", "emulated")
SIM_TIME = {"use_sim_time": True}
COMMON = {
    "robot": "A bundled robot's name, or a robot's YAML file",
    "seed": "Default: 0",
    "gui": "true to show the simulator's own window",
    "network": "true to let other machines see the nodes, as far as ROS is set to",
    "namespace": "For the nodes and their topics. Default: none, unless another graph runs there",
}
SIMULATED = {"sim": "Physics engine: mujoco (default), pybullet or gazebo"}
HARDWARE = {
    "hardware": f"The servos: {', '.join(HARDWARE_KINDS)}",
    "calibration": "Default: the robot's file in ~/.config/spiderbot_rl/",
    "port": "In place of the calibration's; with commas for several buses",
    "imu": "The IMU's topic. Default: imu/data",
    "shadow": "true to run everything but send the servos nothing",
    "joints": "The joints of the ros2_control controller, in its order, with commas",
    "protocol": "Of the emulated servos: feetech (default) or dynamixel",
    "faults": "Of the emulated servos, as YAML, such as {corrupt: 0.01}",
}
PRACTISING = {
    "odometry": "The Odometry topic that the reward rests on. Default: odom, the legs' own",
    "part": "robot or learner, to run only that part on this computer. Default: both",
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
    "noise": "rad of exploration noise on the joint targets while it walks. Default: 0",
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


def _physical_robot(arguments: Arguments) -> list[NodeSpec]:
    hardware = arguments.get("hardware") or HARDWARE_KINDS[0]
    if hardware not in HARDWARE_KINDS:
        raise InputError(f"There is no hardware '{hardware}'. {suggest(hardware, HARDWARE_KINDS)}")
    robot = _pick(arguments, "robot", "policy")
    servos = _pick(arguments, "calibration", "port", "imu", "shadow", "joints") | robot
    servos["hardware"] = hardware
    emulation = _pick(arguments, "protocol", "faults", "gui")
    if hardware != "emulated":
        if emulation:
            raise InputError(f"{name_some(emulation)}: only with hardware:=emulated. Leave it out.")
        return [NodeSpec("servo_node", servos)]
    require_engine(DEFAULT_ENGINE, _switch(arguments, "gui"))
    unused = Path(tempfile.gettempdir()) / f"spiderbot-{secrets.token_hex(6)}"
    port = {"port": arguments.get("port") or str(unused)}
    return [
        NodeSpec("servo_node", {"imu": "imu/sensor", **servos, **port}),
        NodeSpec("emulator_node", {**emulation, **robot, **port, **_pick(arguments, "seed")}),
    ]


def _deploy(arguments: Arguments) -> list[NodeSpec]:
    # Bad input is refused here, once, and not by each node.
    policy, _ = load_pair(arguments.get("policy") or None, arguments.get("robot") or None)
    check_sensors(policy, arguments.get("hardware") or None)
    driving = _pick(arguments, "hardware", "seed", *DRIVING)
    if arguments.get("hardware"):
        if arguments.get("sim"):
            raise InputError("A robot is either `sim` or `hardware`. Leave one of them out.")
        return [*_physical_robot(arguments), NodeSpec("policy_node", driving)]
    if stray := _pick(arguments, *HARDWARE):
        raise InputError(f"{name_some(stray)}: only with `hardware`. Add that, or leave it out.")
    _engine(arguments)
    return [
        NodeSpec("sim_node", _pick(arguments, "sim", "gui", "robot", "seed", "policy") | SIM_TIME),
        NodeSpec("policy_node", driving | SIM_TIME),
    ]


def _train_real(arguments: Arguments) -> list[NodeSpec]:
    part = arguments.get("part", "")
    if part not in ("", "robot", "learner"):
        raise InputError(f"part is '{part}'. Write part:=robot or part:=learner.")
    run = arguments.get("resume") or arguments.get("init")
    if part != "robot" and not run:
        raise InputError(
            "Random weights would thrash the robot about. Train in simulation first, and give "
            "that run as init:=DIR."
        )
    training = _pick(arguments, "robot", "seed", *TRAINING) | {"real": True}
    learner = [NodeSpec("learner_node", training)]
    if part == "learner":
        return learner
    robot = _physical_robot({**arguments, "policy": run or ""})
    task = _pick(arguments, "odometry", "seed") | {"hardware": robot[0].parameters["hardware"]}
    return [*learner * (part != "robot"), NodeSpec("env_node", task), *robot]


GRAPHS = {
    "train_sim": Graph(COMMON | SIMULATED | TRAINING, _train_sim),
    "train_real": Graph(COMMON | HARDWARE | TRAINING | PRACTISING, _train_real),
    "deploy": Graph(COMMON | SIMULATED | HARDWARE | DRIVING, _deploy),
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
