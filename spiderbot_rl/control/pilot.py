"""Run a policy on sensors and commands that arrive at rates of their own.

Time is the sensors' stamps, in seconds, so this works alike in real, simulated and replayed time.
"""

import math

import numpy as np

from spiderbot_rl.control.policy import Policy

STALE_IMU = 0.25  # s
RESTART_GAP = 0.5  # s without a tick, after which the policy's memory no longer applies


class Pilot:
    def __init__(self, policy: Policy, command_timeout: float) -> None:
        self._policy, self._command_timeout = policy, command_timeout
        self._period = policy.info.control_period
        self._imu: dict[str, np.ndarray] = {}
        self._truth: dict[str, np.ndarray] = {}
        self.needs_truth = "position" in policy.inputs
        self._command = np.zeros(3)
        self._position = np.zeros(len(policy.info.joint_names))
        self._imu_at = self._command_at = self._ticked_at = self._due = -math.inf
        self._now = 0.0

    def set_command(self, command: np.ndarray) -> None:
        """Forward m/s, left m/s and turn rad/s. One that is not finite means stop."""
        self._command = command if np.isfinite(command).all() else np.zeros(3)
        self._command_at = self._now

    def set_imu(self, stamp: float, orientation: np.ndarray, angular_velocity: np.ndarray) -> bool:
        """Tells whether the reading is usable."""
        size = np.linalg.norm(orientation)
        if not (0.5 < size < 2 and np.isfinite(angular_velocity).all()):
            return False
        self._imu = {"orientation": orientation / size, "angular_velocity": angular_velocity}
        self._imu_at = stamp
        return True

    def set_truth(self, position: np.ndarray, linear_velocity: np.ndarray) -> None:
        """For a policy that needs what only a simulator knows."""
        self._truth = {"position": position, "linear_velocity": linear_velocity}

    def answer(
        self, stamp: float, position: np.ndarray, velocity: np.ndarray | None
    ) -> np.ndarray | None:
        """Joint targets for this reading, or None if no tick is due or an input is unfit."""
        self._now, gap = stamp, stamp - self._ticked_at
        restarting = abs(gap) > RESTART_GAP  # also when time has jumped back
        early = stamp < self._due - self._period / 4 or gap <= 0
        fit = abs(stamp - self._imu_at) <= STALE_IMU and np.isfinite(position).all()
        if not fit or (self.needs_truth and not self._truth) or (early and not restarting):
            return None
        if restarting:
            self._policy.reset()
        if velocity is None or not np.isfinite(velocity).all():
            velocity = 0 * position if restarting else (position - self._position) / gap
        # Counting from the last due time keeps the mean rate exact under faster sensors.
        on_time = abs(stamp - self._due) < self._period
        self._due = (self._due if on_time else stamp) + self._period
        self._ticked_at, self._position = stamp, position

        fresh = abs(stamp - self._command_at) <= self._command_timeout
        if "command" not in self._policy.inputs and not (fresh and self._command.any()):
            self._policy.reset()  # a goal policy knows only how to go, so it is stood still
            return np.array(self._policy.info.stand_pose)
        values = {
            "joint_position": position,
            "joint_velocity": velocity,
            **self._imu,
            **self._truth,
        }
        return self._policy.step(values | {"command": self._command * fresh})[0]
