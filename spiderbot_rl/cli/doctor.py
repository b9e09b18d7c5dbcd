"""Check that each part of the installation really works."""

import importlib
import platform
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from spiderbot_rl.control.pairing import load_pair
from spiderbot_rl.errors import SpiderbotError
from spiderbot_rl.files import share_directory
from spiderbot_rl.process import usable_cores
from spiderbot_rl.robot.description import load_robot
from spiderbot_rl.sim.config import SimConfig
from spiderbot_rl.sim.engines import ENGINES
from spiderbot_rl.sim.simulator import SimulatedRobots

REINSTALL = (
    f"Install the package with `{sys.executable} -m pip install .`. If colcon built it, build "
    "again with `python -m colcon build`, so that the nodes get the Python that has it."
)


class Probe(NamedTuple):
    name: str
    run: Callable[[], str]  # gives what it found, or raises
    required: bool
    remedy: str = ""


def _library(name: str) -> str:
    importlib.import_module(name)
    return version(name)


def _policy() -> str:
    policy, robot = load_pair(None, None)
    rest = {"joint_position": robot.stand_pose, "joint_velocity": 0 * robot.stand_pose}
    rest |= {"orientation": np.eye(4)[3], "angular_velocity": np.zeros(3), "command": np.zeros(3)}
    times = []
    for _ in range(200):
        began = time.perf_counter()
        policy.step(rest)
        times.append(time.perf_counter() - began)
    return f"the pretrained policy takes {1e3 * np.median(times):.2f} ms a step"


def _engine(name: str) -> str:
    robot = load_robot()
    simulator = SimulatedRobots(robot, SimConfig(engine=name), seed=0)
    try:
        simulator.reset(np.arange(1))
        frames = [simulator.step(robot.stand_pose[None]) for _ in range(25)]
    finally:
        simulator.close()
    return f"{robot.name} stands {1e3 * frames[-1].truth.position[0, 2]:.0f} mm high"


def _ros() -> str:
    from spiderbot_rl.nodes.shell import middleware

    return f"rclpy over {middleware()}"


def _launch() -> str:
    # Not `launch`: a checkout's own launch/ folder would pass for that.
    importlib.import_module("launch_ros")
    return "available"


def examine() -> bool:
    """Print a line for each probe, and tell whether all the required ones work."""
    print(f"Python {platform.python_version()} at {sys.executable}, {usable_cores()} cores")
    probes = [
        Probe("data files", lambda: str(share_directory()), True),
        Probe("onnxruntime", _policy, True, REINSTALL),
        *(
            Probe(n, partial(_library, n), True, REINSTALL)
            for n in ("torch", "onnx", "tensorboard")
        ),
        *(Probe(name, partial(_engine, name), name == "mujoco") for name in ENGINES),
        Probe("ROS 2", _ros, False, "The nodes need it: source ROS 2, or use ./run."),
        Probe("ros2 launch", _launch, False, "Source ROS 2, or use `spiderbot launch`."),
    ]
    healthy = True
    for probe in probes:
        try:
            status, detail = "ok", probe.run()
        except (ImportError, OSError, SpiderbotError) as error:
            status = "FAIL" if probe.required else "absent"
            detail = f"{str(error).rstrip('.')}. {probe.remedy}"
            healthy &= not probe.required
        print(f"{status:7}{probe.name:13}{detail}")
    return healthy
