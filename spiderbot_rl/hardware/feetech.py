"""Feetech STS servos: `FF FF id length instruction parameters checksum`.

The registers are those of Feetech's SDK (sms_sts.py), and of lerobot's tables where it has none.
"""

from types import MappingProxyType

import numpy as np

from spiderbot_rl.hardware.brand import Brand, Register

SIGN = 1 << 15  # values are sign and magnitude


def _checksum(body: bytes) -> int:
    return ~sum(body) & 0xFF


class Feetech(Brand):
    bauds = MappingProxyType(
        {1_000_000: 0, 500_000: 1, 250_000: 2, 128_000: 3, 115_200: 4, 57_600: 6, 38_400: 7}
    )
    factory_baud = 1_000_000
    models = MappingProxyType({777: "STS3215", 2057: "STS3235", 2825: "STS3250"})

    header, overhead, field_size = b"\xff\xff", 6, 1

    model = Register(3, 2)
    id = Register(5, 1)
    baud = Register(6, 1)
    return_delay = Register(7, 1)
    offset = Register(31, 2)
    mode = Register(33, 1)
    torque = Register(40, 1)
    goal = Register(42, 2)
    lock = Register(55, 1)
    motion = Register(56, 4)
    health = Register(62, 2)
    position_mode = 0

    def packet(self, servo: int, instruction: int, parameters: bytes) -> bytes:
        body = bytes([servo, len(parameters) + 2, instruction]) + parameters
        return self.header + body + bytes([_checksum(body)])

    def frame_length(self, start: bytes, size: int) -> int | None:
        return self.overhead + size if start[3] == size + 2 else None

    def unpack(self, frame: bytes) -> tuple[int, bytes] | None:
        # The error byte only flags heat, load and voltage, so the data beside it still holds.
        return (frame[2], frame[5:-1]) if _checksum(frame[2:-1]) == frame[-1] else None

    def decode_motion(self, data: bytes, counts: int) -> tuple[np.ndarray, np.ndarray]:
        words = np.frombuffer(data, "<u2").astype(float)
        position, speed = np.where(words >= SIGN, SIGN - words, words).reshape(-1, 2).T
        return position, speed
