"""The goal gate: ten tries at crossing the line."""

from typing import NamedTuple

import numpy as np

from spiderbot_rl.evaluation.scorecard import Check, Scorecard
from spiderbot_rl.evaluation.trials import Testbed
from spiderbot_rl.sim.rollout import Rollout
from spiderbot_rl.tasks.goal.course import DISTANCE, has_strayed

EPISODES = 10
SUCCESS_RATE = 0.9
SECONDS, SINGLE_JOINT_SECONDS = 60.0, 180.0
START_HEADING = 0.1  # rad: the most that a start faces away from +x, unknown to the policy
TORQUE_MARGIN = 0.97  # of the rated torque, so that other starts stay within it too
HEADLINE = {"success_rate": "success", "mean_speed": "speed, m/s", "mean_distance": "distance, m"}


class Attempt(NamedTuple):
    arrived: bool
    fell: bool
    distance: float  # m along x, at the end
    seconds: float
    torque: float  # N m: the worst joint's RMS


def run(bed: Testbed) -> Scorecard:
    attempts: list[Attempt] = []
    for rollout, _ in bed.batches(EPISODES, randomisation={"start_heading": START_HEADING}):
        attempts += _attempt(rollout)
    return judge_goal(attempts[:EPISODES], bed.robot.servo.continuous_torque)


def _attempt(rollout: Rollout) -> list[Attempt]:
    seconds = SINGLE_JOINT_SECONDS if rollout.policy.info.actions == "single_joint" else SECONDS
    onwards = rollout.bounds[1] * [1, 0, 0] if rollout.steerable else np.ones(3)
    results: dict[int, Attempt] = {}
    ticks, squares = round(seconds / rollout.robot.control_period), 0.0
    for tick in range(1, ticks + 1):
        state = rollout.step(onwards)
        squares = squares + np.square(state.joint_torque)
        torque = np.sqrt(np.max(squares, axis=1) / tick)
        x, failed = state.position[:, 0], state.fallen | has_strayed(state.position)
        for row in np.flatnonzero(failed | (x >= DISTANCE) | (tick == ticks)).tolist():
            arrived, fell = bool(x[row] >= DISTANCE and not failed[row]), bool(state.fallen[row])
            figures = float(x[row]), float(state.time[row]), float(torque[row])
            results.setdefault(row, Attempt(arrived, fell, *figures))
        if len(results) == rollout.count:
            break
    return [results[row] for row in range(rollout.count)]


def judge_goal(attempts: list[Attempt], rated_torque: float) -> Scorecard:
    rate = sum(attempt.arrived for attempt in attempts) / len(attempts)
    speed = float(np.mean([attempt.distance / attempt.seconds for attempt in attempts]))
    torque = max(attempt.torque for attempt in attempts)
    figures = {
        "success_rate": rate,
        "mean_speed": speed,
        "mean_distance": float(np.mean([attempt.distance for attempt in attempts])),
        "falls": sum(attempt.fell for attempt in attempts),
        "worst_rms_torque": torque,
    }
    checks = (Check("share that reach the goal", rate, "at least", SUCCESS_RATE),)
    merit = speed + 10 * (rate == 1)  # one that only just passes tends to fail on other starts
    note = f"mean speed {speed:.3f} m/s"
    if rate >= SUCCESS_RATE and torque <= rated_torque:
        # No speed makes up for a servo that overheats.
        merit += 40 if torque <= TORQUE_MARGIN * rated_torque else 20
    elif rate >= SUCCESS_RATE:
        note += (
            f", but {torque:.2f} N m in a servo rated for {rated_torque:.2f}. "
            "For real servos, give task.rewards.torque a larger penalty"
        )
    return Scorecard("Goal gate", checks, figures, merit, note)
