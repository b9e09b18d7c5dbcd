"""The driver for PWM hobby servos on PCA9685 boards."""

import fcntl
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import cast

import numpy as np
from smbus2 import SMBus

from spiderbot_rl.errors import InputError, name_some
from spiderbot_rl.hardware.calibration import BusConfig, Calibration
from spiderbot_rl.hardware.port import cannot_open
from spiderbot_rl.robot.description import Robot
from spiderbot_rl.robot.readings import Feedback

MODE1, FIRST_CHANNEL, PRESCALE = 0x00, 0x06, 0xFE
SLEEP, AUTO_INCREMENT = 0x10, 0x20  # bits of MODE1
FULL_OFF = 0x10  # a bit of a channel's last register
CHANNELS = 16  # each has four registers: the ticks at which its pulse starts and ends
BLOCK = 8  # channels in SMBus's 32 bytes
DIVIDER = 122  # of the 25 MHz clock: 4096 ticks then take 20 ms
TICK = DIVIDER / 25  # microseconds
WAKE_TIME = 0.0005  # s for the oscillator to settle
MIN_PULSE, MAX_PULSE = 500, 2500  # microseconds
ATTEMPTS = 3  # at a write that must not be lost


class Board:
    """Its methods raise OSError when it does not answer."""

    def __init__(self, i2c: SMBus, address: int) -> None:
        self._i2c, self._address = i2c, address

    def awake(self) -> bool:
        mode = self._i2c.read_byte_data(self._address, MODE1)
        return bool(mode & (SLEEP | AUTO_INCREMENT) == AUTO_INCREMENT)

    def wake(self) -> None:
        """A board that already runs at 50 Hz is left alone, so that its pulses go on."""
        if self.awake() and self._i2c.read_byte_data(self._address, PRESCALE) == DIVIDER - 1:
            return
        for register, value in (MODE1, SLEEP), (PRESCALE, DIVIDER - 1), (MODE1, AUTO_INCREMENT):
            self._i2c.write_byte_data(self._address, register, value)
        time.sleep(WAKE_TIME)

    def send(self, pulses: Mapping[int, float]) -> None:
        """Widths in microseconds by channel. Neighbours share a transfer."""
        blocks: dict[int, list[int]] = {}
        first = 0
        for channel in sorted(pulses):
            if channel - 1 not in pulses or channel - first == BLOCK:
                first = channel
            ticks = round(min(max(pulses[channel], MIN_PULSE), MAX_PULSE) / TICK)
            blocks.setdefault(first, []).extend([0, 0, ticks & 0xFF, ticks >> 8])
        for first, data in blocks.items():
            self._i2c.write_i2c_block_data(self._address, FIRST_CHANNEL + 4 * first, data)

    def stop(self, channel: int) -> None:
        self._i2c.write_byte_data(self._address, FIRST_CHANNEL + 4 * channel + 3, FULL_OFF)


def open_boards(configs: Mapping[str, BusConfig], stack: ExitStack) -> dict[str, Board]:
    """Boards on one I2C bus share its device, which stays open and locked until `stack` closes."""
    devices: dict[str, SMBus] = {}
    boards = {}
    for name, config in configs.items():
        if config.port not in devices:
            devices[config.port] = device = stack.enter_context(closing(SMBus()))
            try:
                device.open(config.port)
                fcntl.flock(cast(int, device.fd), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                hint = "Turn I2C on (raspi-config, on a Raspberry Pi), and look for /dev/i2c-*."
                raise cannot_open(config.port, error, "i2c", hint) from None
        boards[name] = Board(devices[config.port], config.address)
        try:
            boards[name].awake()
        except OSError:
            raise InputError(
                f"No PCA9685 answers at {config.address:#x} on {config.port}. "
                "Check its wires, its logic supply and its address jumpers."
            ) from None
    return boards


class PwmServos:
    """See `protocol.Servos`."""

    reports = False

    def __init__(self, robot: Robot, calibration: Calibration) -> None:
        joints = calibration.joints
        if bad := [name for name, j in joints.items() if j.id >= CHANNELS or not j.per_radian]:
            raise InputError(
                f"A PWM servo needs `per_radian` and an id below {CHANNELS}, unlike "
                f"{name_some(bad)}. Run `spiderbot servos calibrate --joint NAME`."
            )
        with ExitStack() as stack:
            self._boards = open_boards(calibration.buses, stack)
            self._stack = stack.pop_all()
        self.errors = 0
        self._joints = [joints.get(name) for name in robot.joint_names]
        self._awake: set[str] = set()

    def read(self) -> Feedback:
        return Feedback.silent(len(self._joints))

    def engage(self, target: np.ndarray) -> None:
        self._awake.clear()
        self.write(target)

    def write(self, target: np.ndarray) -> None:
        pulses: dict[str, dict[int, float]] = {}
        for joint, angle in zip(self._joints, target.tolist(), strict=True):
            if joint and joint.per_radian and np.isfinite(angle):
                width = joint.zero + joint.sign * joint.per_radian * angle
                pulses.setdefault(joint.bus, {})[joint.id] = width
        for bus, widths in pulses.items():
            try:
                if bus not in self._awake:
                    self._boards[bus].wake()
                    self._awake.add(bus)
                self._boards[bus].send(widths)
            except OSError:
                self.errors += 1
                self._awake.discard(bus)  # it may have lost its power, and so its settings

    def relax(self) -> None:
        for joint in filter(None, self._joints):
            for _ in range(ATTEMPTS):
                try:
                    self._boards[joint.bus].stop(joint.id)
                    break
                except OSError:
                    self.errors += 1

    def close(self) -> None:
        self._stack.close()
