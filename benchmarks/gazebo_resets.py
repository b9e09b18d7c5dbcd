"""Gazebo's memory, and the outcome of a short walk, across 1,000 resets from mid-thrash."""

from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.runs import print_header, print_row
from spiderbot_rl import Policy
from spiderbot_rl.robot.description import load_robot
from spiderbot_rl.sim.config import SimConfig
from spiderbot_rl.sim.simulator import SimulatedRobots

FIRST = np.arange(1)


def fixed_movement(simulator: SimulatedRobots) -> np.ndarray:
    simulator._random = np.random.default_rng(0)
    policy, frame = Policy(), simulator.reset(FIRST)
    for _ in range(100):
        frame = simulator.step(policy.step(frame.policy_inputs() | {"command": [0.2, 0, 0.3]}))
    return np.append(frame.truth.position, frame.truth.joint_position)


def megabytes(simulator: SimulatedRobots) -> float:
    status = Path(f"/proc/{simulator._engine.workers[0].process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def main() -> None:
    random = np.random.default_rng(1)
    with closing(SimulatedRobots(load_robot(), SimConfig(engine="gazebo"), seed=0)) as simulator:
        first = fixed_movement(simulator)
        print_header("resets", "worker's memory", "largest change in the outcome, m or rad")
        print_row(0, f"{megabytes(simulator):.1f} MB", 0)
        for resets in range(1, 1001):
            for _ in range(2):
                simulator.step(random.uniform(-1, 1, (1, 32)))
            simulator.reset(FIRST)
            if resets % 500 == 0:
                change = np.abs(fixed_movement(simulator) - first).max()
                print_row(resets, f"{megabytes(simulator):.1f} MB", f"{change:.1e}")


if __name__ == "__main__":
    main()
