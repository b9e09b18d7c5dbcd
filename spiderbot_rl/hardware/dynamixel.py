"""Dynamixel X servos, protocol 2.0: `FF FF FD 00 id length instruction parameters crc`.

The registers are those of the ROBOTIS e-Manual for the XL430-W250.
"""

from types import MappingProxyType

import numpy as np

from spiderbot_rl.hardware.brand import Brand, Register

STATUS = 0x55  # the instruction byte of an answer
ALERT = 0x80  # the error byte's flag for a hardware fault, beside which the data still holds
MARK, STUFFED_MARK = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"  # so that no body holds a header
SPEED_UNIT = 0.229 / 60  # turns/s
POLYNOMIAL = 0x8005


def _crc_of_byte(byte: int) -> int:
    crc = byte << 8
    for _ in range(8):
        crc = (crc << 1 ^ (POLYNOMIAL if crc & 0x8000 else 0)) & 0xFFFF
    return crc


CRC_TABLE = tuple(map(_crc_of_byte, range(256)))


def _crc(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ CRC_TABLE[crc >> 8 ^ byte]
    return crc.to_bytes(2, "little")


class Dynamixel(Brand):
    bauds = MappingProxyType(
        {1_000_000: 3, 57_600: 1, 115_200: 2, 2_000_000: 4, 3_000_000: 5, 4_000_000: 6}
    )
    factory_baud = 57_600
    models = MappingProxyType({1060: "XL430-W250", 1200: "XL330-M288"})

    header, overhead, field_size = MARK + b"\x00", 11, 2

    model = Register(0, 2)
    id = Register(7, 1)
    baud = Register(8, 1)
    return_delay = Register(9, 1)
    mode = Register(11, 1)
    torque = Register(64, 1)
    watchdog = Register(98, 1)
    goal = Register(116, 4)
    motion = Register(128, 8)
    health = Register(144, 3)
    position_mode, multi_turn_mode = 3, 4

    def packet(self, servo: int, instruction: int, parameters: bytes) -> bytes:
        body = (bytes([instruction]) + parameters).replace(MARK, STUFFED_MARK)
        packet = self.header + bytes([servo]) + (len(body) + 2).to_bytes(2, "little") + body
        return packet + _crc(packet)

    def frame_length(self, start: bytes, size: int) -> int | None:
        length = 7 + int.from_bytes(start[5:7], "little")
        stuffing = length - self.overhead - size
        return length if start[7] == STATUS and 0 <= stuffing <= size // len(MARK) else None

    def unpack(self, frame: bytes) -> tuple[int, bytes] | None:
        if _crc(frame[:-2]) != frame[-2:] or frame[8] & ~ALERT:
            return None
        return frame[4], frame[9:-2].replace(STUFFED_MARK, MARK)

    def decode_motion(self, data: bytes, counts: int) -> tuple[np.ndarray, np.ndarray]:
        speed, position = np.frombuffer(data, "<i4").astype(float).reshape(-1, 2).T
        return position, speed * SPEED_UNIT * counts
