"""sim_node: a simulated robot behind the same topics as the physical one."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
from pydantic import NonNegativeInt
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from spiderbot_rl.control.pairing import load_pair
from spiderbot_rl.nodes.messages import JOINT_TARGETS, by_name, stamp_of
from spiderbot_rl.nodes.session import SessionFollower
from spiderbot_rl.nodes.shell import RELIABLE, Shell
from spiderbot_rl.nodes.sim_topics import RESET, FramePublisher
from spiderbot_rl.robot.description import DEFAULT_ROBOT, Robot, load_robot
from spiderbot_rl.settings import Settings
from spiderbot_rl.sim.config import SimConfig
from spiderbot_rl.sim.protocol import Simulator
from spiderbot_rl.sim.simulator import SimulatedRobots

FIRST = np.arange(1)


class Parameters(Settings):
    sim: str = "mujoco"
    robot: str | None = None
    policy: str | None = None  # without `robot`, simulate the robot that this policy is for
    seed: NonNegativeInt = 0
    lockstep: bool = False  # take all the above from the learner, and step only when answered
    gui: bool = False


class SimulatedRobot:
    def __init__(self, shell: Shell, robot: Robot, simulator: Simulator, lockstep: bool) -> None:
        self._shell, self._robot, self._simulator = shell, robot, simulator
        self._lockstep = lockstep
        self._publisher = FramePublisher(shell, robot)
        self._target = robot.stand_pose
        self._answered = self._must_reset = False
        shell.node.create_subscription(JointState, JOINT_TARGETS, self._on_targets, RELIABLE)
        shell.node.create_subscription(Header, RESET, self._on_reset, RELIABLE)

    def run_in_lockstep(self, finished: Callable[[], bool]) -> None:
        self._shell.depend_on("env_node")
        while self._shell.spin_until(lambda: self._answered or finished()) and not finished():
            self._advance()

    def run_in_real_time(self) -> None:
        """An engine too slow for that runs as fast as it can, and the policy keeps its pace."""
        shell, period = self._shell, self._robot.control_period
        self._must_reset = True
        shell.heard(JOINT_TARGETS)
        due = time.monotonic()
        while True:
            self._advance()
            shell.spin_until(lambda: self._answered, period)
            due = max(due + period, time.monotonic() - period)
            shell.spin_until(lambda: False, due - time.monotonic())

    def _advance(self) -> None:
        if self._must_reset:
            self._target = self._robot.stand_pose
            frame = self._simulator.reset(FIRST)
        else:
            frame = self._simulator.step(self._target[None])
        self._answered = self._must_reset = False
        self._publisher.advance(frame)

    def _accept(self, header: Header) -> bool:
        """In lock-step, a request for an older frame means that the newest did not arrive."""
        current = stamp_of(header) == self._publisher.stamp
        if self._lockstep and not current and self._publisher.stamp:
            self._publisher.repeat()
        self._answered |= current
        return current or not self._lockstep

    def _on_targets(self, message: JointState) -> None:
        target = by_name(message, "position", self._robot.joint_names)
        if target is None:
            self._shell.warn(f"Ignoring {JOINT_TARGETS}: it needs a position for every joint")
        elif self._accept(message.header):
            self._target = target
            if not self._lockstep:
                self._shell.heard(JOINT_TARGETS)

    def _on_reset(self, message: Header) -> None:
        self._must_reset |= self._accept(message)


def serve(shell: Shell) -> int:
    given = shell.parameters(Parameters)
    if given.lockstep:
        follower = SessionFollower(shell)
        session = follower.session
        robot, config = session.build_robot(), session.sim.model_copy(update={"robots": 1})
        with closing(
            SimulatedRobots(robot, config, session.seed, shell.stop, given.gui)
        ) as simulator:
            SimulatedRobot(shell, robot, simulator, True).run_in_lockstep(follower.finished)
        return 0

    if given.policy:
        _, robot = load_pair(given.policy, given.robot)
    else:
        robot = load_robot(given.robot or DEFAULT_ROBOT)
    config = SimConfig(engine=given.sim)
    with closing(SimulatedRobots(robot, config, given.seed, shell.stop, given.gui)) as simulator:
        SimulatedRobot(shell, robot, simulator, False).run_in_real_time()
    return 0
