"""What each leg is shown. B robots, L legs, N joints a leg."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from spiderbot_rl.robot.description import Robot
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.tensors import as_float_tensor, cross, multiply, rotate, up_in_body

FEATURE_LIMIT = 6.0  # a wild reading saturates here, not far beyond what training saw


class Context(NamedTuple):
    """What the controller knows besides the readings."""

    command: Tensor  # (B, 3)
    moving: Tensor  # (B, 1): 1, or 0 on a stop
    turns: Tensor  # (B, L, 1): each leg's place in the gait cycle
    held: Tensor  # (B, L * N) in [-1, 1]: the smoothed action
    side: Tensor  # (B, L, 1): -1 where the leg sees, and acts in, the world's mirror image; else 1


def mirror(values: Tensor, sideways: Tensor, side: Tensor) -> Tensor:
    """Values (B, L, K) as each leg has them. `sideways` is 1 for those that a mirror negates."""
    return values * (1 + sideways * (side - 1))


def into_leg_frames(robot: Robot) -> np.ndarray:
    """The matrix (9, L * 8) that gives each leg the gyro, up vector and command in its frame.

    A leg's command is the turn rate, and the velocity wanted of the body above its foot.
    """
    legs = robot.legs
    matrix = np.zeros((legs.count, 9, 8))
    matrix[:, 0:3, 0:3] = legs.frames * 0.5
    matrix[:, 3:6, 3:5] = legs.frames[..., :2] * 5.0
    matrix[:, 8, 5] = 1.0
    at_foot = np.zeros((legs.count, 3, 2))
    at_foot[:, :2] = np.eye(2)
    at_foot[:, 2] = legs.feet[:, [1, 0]] * [-1, 1]
    matrix[:, 6:9, 6:8] = at_foot @ legs.frames[:, :2, :2] / (0.2 * robot.scale)
    return matrix.transpose(1, 0, 2).reshape(9, -1)


class Onboard:
    """What the real robot measures, in each leg's frame. Its state is the joints' mean lag."""

    common_features = 0

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        legs, joints = robot.legs, len(robot.joint_names)
        self._feels = config.joint_response > 0
        self.inputs = {"joint_position": joints} if self._feels else {}
        self.inputs |= {"orientation": 4, "angular_velocity": 3}
        self.state_size = joints * self._feels
        # Where one joint moves a step, a policy has to know where it left the others.
        self._shows_held = config.actions == "single_joint"
        self.features = 14 + legs.joints_per_leg * (self._feels + self._shows_held)
        self._by_leg = (-1, legs.count, legs.joints_per_leg)
        self._response = config.joint_response
        self._stand = as_float_tensor(robot.stand_pose)
        signs = legs.signs.reshape(-1)
        self._action_to_angle = as_float_tensor(signs * config.action_scale)
        self._lag_scale = as_float_tensor(signs / config.action_scale)
        self._into_leg_frames = as_float_tensor(into_leg_frames(robot))
        self._sine_and_cosine = torch.tensor([0, 0.25])
        # The gyro, up, the command, the clock and the stride; then the joints.
        body = np.tile([1, 0, 1, 0, 1, 1, 0, 1, 0, 0, 0, 0, 1, 1], (legs.count, 1))
        self._sideways = as_float_tensor(
            np.hstack([body, *[legs.turns_sideways] * (self._feels + self._shows_held)])
        )

    def __call__(
        self, values: Mapping[str, Tensor], context: Context, lag: Tensor
    ) -> tuple[Tensor, Tensor]:
        body = [values["angular_velocity"], up_in_body(values["orientation"]), context.command]
        local = (torch.cat(body, 1) @ self._into_leg_frames).reshape(-1, self._by_leg[1], 8)

        turns = context.turns + self._sine_and_cosine
        clock = torch.sin(2 * math.pi * turns) * context.moving[:, None]
        # A steady stride is the command times a triangle wave, which a network is slow to find.
        ramps = 6 * (turns - 0.25 - (turns - 0.25).floor() - 0.5).abs() - 1.5
        stride = (local[..., 6:, None] * ramps[:, :, None]).flatten(2)

        features = [local, clock, stride]
        if self._feels:
            behind = values["joint_position"] - self._stand - context.held * self._action_to_angle
            lag = lag + self._response * (behind - lag)
            features.append((lag * self._lag_scale).reshape(self._by_leg))
        if self._shows_held:
            features.append(2 * context.held.reshape(self._by_leg))
        seen = mirror(torch.cat(features, 2), self._sideways, context.side)
        return seen.clamp(-FEATURE_LIMIT, FEATURE_LIMIT), lag


class Full:
    """The body's 13 values, then for each joint its angle and speed and its link's 13.

    Those are position, quaternion, linear and angular velocity, in the world frame. A link's
    frame is at its joint, and lies as the body's does when the robot stands. With a command to
    follow, that comes after the body's values.
    """

    state_size = 0

    def __init__(self, robot: Robot, config: TaskConfig) -> None:
        legs, joints = robot.legs, len(robot.joint_names)
        self.inputs = {"joint_position": joints, "joint_velocity": joints, "orientation": 4}
        self.inputs |= {"angular_velocity": 3, "position": 3, "linear_velocity": 3}
        self._shows_command = config.name == "walk"
        self.common_features = 13 + 3 * self._shows_command
        self.features = self.common_features + 15 * legs.joints_per_leg
        self._by_leg = (-1, legs.count, legs.joints_per_leg, 1)
        self._stand = as_float_tensor(robot.stand_pose)
        self._axes = as_float_tensor(legs.axes).unbind(1)
        self._offsets = as_float_tensor(np.diff(legs.pivots, axis=1, prepend=0)).unbind(1)
        self._every_leg = torch.zeros(legs.count, 1)

    def __call__(
        self, values: Mapping[str, Tensor], context: Context, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        place, turn = values["position"][:, None], values["orientation"][:, None]
        velocity = rotate(turn, values["linear_velocity"][:, None])
        spin = rotate(turn, values["angular_velocity"][:, None])
        body = [place, turn, velocity, spin, *[context.command[:, None]] * self._shows_command]
        features = [torch.cat(body, 2) + self._every_leg]
        angles = values["joint_position"].reshape(self._by_leg).unbind(2)
        bends = (values["joint_position"] - self._stand).reshape(self._by_leg).unbind(2)
        speeds = values["joint_velocity"].reshape(self._by_leg).unbind(2)
        for n, (axis, offset) in enumerate(zip(self._axes, self._offsets, strict=True)):
            arm = rotate(turn, offset)
            place, velocity = place + arm, velocity + cross(spin, arm)
            spin = spin + speeds[n] * rotate(turn, axis)
            half = bends[n] / 2
            turn = multiply(turn, torch.cat([half.sin() * axis, half.cos()], 2))
            features += [angles[n], speeds[n], place, turn, velocity, spin]
        return torch.cat(features, 2), state


OBSERVATIONS: dict[str, type[Onboard | Full]] = {"onboard": Onboard, "full": Full}
