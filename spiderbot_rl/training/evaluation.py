"""Put a policy file through its task's gate, on the robot as it is described."""

from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from spiderbot_rl.control.policy import Policy, fit_policy
from spiderbot_rl.robot.description import Robot
from spiderbot_rl.sim.config import SimConfig
from spiderbot_rl.sim.engines import robots_at_once
from spiderbot_rl.sim.simulator import SimulatedRobots
from spiderbot_rl.training.scorecard import Scorecard
from spiderbot_rl.training.walk_gate import COMMANDS, run_walk_gate

MARGIN = 0.9  # training goes on until no check uses more than this share of its allowance
SLOW_FACTOR = 2  # and until the policy still passes with this many times the servo's delay


class Standing(NamedTuple):
    """How good a policy is."""

    card: Scorecard
    has_margin: bool

    def beats(self, other: "Standing | None") -> bool:
        return other is None or self._rank() > other._rank()

    def _rank(self) -> tuple[bool, bool, float]:
        strain = sum(check.strain**2 for check in self.card.checks)
        return self.has_margin, self.card.passed, -strain


@dataclass(frozen=True)
class Judge:
    robot: Robot
    engine: str = "mujoco"
    seed: int = 0
    stop: Event | None = None

    def evaluate(self, policy: Policy, delay: float | None = None) -> Scorecard:
        """Noise, backlash and the supervisor's limits are on. `delay` replaces the servo's."""
        robot = self.robot
        fit_policy(policy, robot)
        if delay is not None:
            servo = robot.servo.model_copy(update={"delay": delay})
            robot = Robot(robot.config.model_copy(update={"servo": servo}), robot.urdf)
        config = SimConfig(engine=self.engine, robots=robots_at_once(self.engine, len(COMMANDS)))
        with closing(SimulatedRobots(robot, config, self.seed, self.stop)) as simulator:
            return run_walk_gate(policy, robot, simulator)

    def assess(self, policy: Policy) -> Standing:
        card = self.evaluate(policy)
        slow = SLOW_FACTOR * self.robot.servo.delay
        easy = all(check.strain <= MARGIN for check in card.checks)
        return Standing(card, easy and self.evaluate(policy, slow).passed)
