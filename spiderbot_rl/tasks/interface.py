"""Between the robot and a network: readings to observations, and actions to joint targets.

Training runs this module and export traces it into the policy file, so the two cannot differ.
"""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.moment import count_critic_features
from spiderbot_rl.tasks.protocol import Spaces

STOP_BELOW = 0.01  # a command under this, in m/s and rad/s, means stop
FEATURE_LIMIT = 6.0  # a wild reading saturates here, not far beyond what training saw


def as_float_tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))


def up_in_body(orientation: Tensor) -> Tensor:
    """The world's z axis in the body frame (B, 3). It does not depend on the heading."""
    x, y, z, w = orientation.unbind(1)
    return torch.stack([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)], 1)


def _into_leg_frames(robot: Robot) -> np.ndarray:
    """The matrix (9, L * 9) that gives each leg the gyro, up vector and command in its frame.

    A leg's command is the velocity wanted of the body above its foot, and the turn rate.
    """
    legs = robot.legs
    matrix = np.zeros((legs.count, 9, 9))
    matrix[:, 0:3, 0:3] = legs.frames * 0.5
    matrix[:, 3:6, 3:5] = legs.frames[..., :2] * 5.0
    at_foot = np.zeros((legs.count, 3, 2))
    at_foot[:, :2] = np.eye(2)
    at_foot[:, 2] = legs.feet[:, [1, 0]] * [-1, 1]
    matrix[:, 6:9, 7:9] = at_foot @ legs.frames[:, :2, :2] / (0.2 * robot.scale)
    matrix[:, 8, 6] = 1.0
    return np.delete(matrix, 5, axis=2).transpose(1, 0, 2).reshape(9, -1)


class Interface(nn.Module):
    """Its state is the gait clock in turns, the smoothed action (J), and the joints' lag (J)."""

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        super().__init__()
        legs, joints = robot.legs, len(robot.joint_names)
        self.input_sizes = {
            "joint_position": joints,
            "orientation": 4,
            "angular_velocity": 3,
            "command": 3,
        }
        self.state_size = 1 + 2 * joints
        features = 14 + legs.joints_per_leg
        self.spaces = Spaces(
            legs.count, features, features + count_critic_features(robot), legs.joints_per_leg
        )
        self._by_leg = (-1, legs.count, legs.joints_per_leg)
        self._tick = config.gait_frequency * robot.control_period
        self._response, self._joint_response = config.action_response, config.joint_response
        self._state_parts = [1, joints, joints]
        self._stand, self._lower, self._upper = map(
            as_float_tensor, (robot.stand_pose, robot.lower, robot.upper)
        )
        self._slowest, self._fastest = as_float_tensor(robot.config.commands.bounds())
        signs = legs.signs.reshape(-1)
        self._action_to_angle = as_float_tensor(signs * config.action_scale)
        self._angle_scale = as_float_tensor(signs / 0.2)
        self._into_leg_frames = as_float_tensor(_into_leg_frames(robot))
        # Offsets at which one sine gives each leg's sine and cosine.
        self._clock_offsets = as_float_tensor(legs.phases[:, None] + [0, 0.25])

    def observe(self, values: Mapping[str, Tensor], state: Tensor) -> tuple[Tensor, Tensor]:
        """Each leg's features (B, L, actor_features), and the state one control period on."""
        command = values["command"].maximum(self._slowest).minimum(self._fastest)
        moving = (command.abs().amax(1, keepdim=True) > STOP_BELOW).float()
        body = [values["angular_velocity"], up_in_body(values["orientation"]), command * moving]
        local = (torch.cat(body, 1) @ self._into_leg_frames).reshape(-1, self.spaces.legs, 8)

        phase = state[:, :1] + self._tick
        phase = (phase - phase.floor()) * moving
        turns = phase[:, None] + self._clock_offsets
        clock = torch.sin(2 * math.pi * turns) * moving[:, None]
        # A steady stride is the command times a triangle wave, which a network is slow to find.
        ramps = 6 * (turns - 0.25 - (turns - 0.25).floor() - 0.5).abs() - 1.5
        stride = (local[..., 6:, None] * ramps[:, :, None]).flatten(2)

        _, held, lag = state.split(self._state_parts, 1)
        behind = values["joint_position"] - self._stand - held * self._action_to_angle
        lag = lag + self._joint_response * (behind - lag)
        features = [
            local,
            clock,
            stride,
            (lag * self._angle_scale).reshape(self._by_leg),
        ]
        observation = torch.cat(features, 2).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
        return observation, torch.cat([phase, held, lag], 1)

    def act(self, action: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Joint targets (B, J) in rad for actions (B, L, A), and the state that holds them."""
        phase, held, lag = state.split(self._state_parts, 1)
        held = held + self._response * (action.clamp(-1, 1).flatten(1) - held)
        target = self._stand + held * self._action_to_angle
        return target.maximum(self._lower).minimum(self._upper), torch.cat([phase, held, lag], 1)

    def held_action(self, state: Tensor) -> Tensor:
        """(B, L, N) in [-1, 1]."""
        return state.split(self._state_parts, 1)[1].reshape(self._by_leg)

    @staticmethod
    def swing(observation: Tensor) -> Tensor:
        """Each leg's clock (B, L): above 0 on its turn to swing, and 0 on a stop."""
        return observation[..., 8]
