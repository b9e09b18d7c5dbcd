"""A Feetech STS3215. Packets are `FF FF id length instruction parameters ~sum`."""

from collections.abc import Iterator
from typing import ClassVar

from spiderbot_rl.sim.emulation.servo import (
    BROADCAST,
    COUNTS,
    PING,
    READ,
    SYNC_READ,
    SYNC_WRITE,
    WRITE,
    EmulatedServo,
    Register,
    Request,
    records,
    skip_to,
    take,
)

HEADER = b"\xff\xff"
MAX_PACKET = 250  # bytes
OVERHEATED = 0x04  # in the status byte
FULL_TORQUE = 1000


def to_sign_magnitude(value: float, sign_bit: int) -> int:
    magnitude = min(abs(round(value)), (1 << sign_bit) - 1)
    return magnitude | (value < 0 < magnitude) << sign_bit


def from_sign_magnitude(word: int, sign_bit: int) -> int:
    magnitude = word & ((1 << sign_bit) - 1)
    return -magnitude if word >> sign_bit & 1 else magnitude


def checksum(body: bytes) -> int:
    return ~sum(body) & 0xFF


class FeetechServo(EmulatedServo):
    MODEL, ID, BAUD, RETURN_DELAY = Register(3, 2), Register(5), Register(6), Register(7)
    ANSWERS_WRITES, MIN_POSITION, MAX_POSITION = Register(8), Register(9, 2), Register(11, 2)
    MAX_TEMPERATURE, MAX_TORQUE, OFFSET = Register(13), Register(16, 2), Register(31, 2)
    TORQUE, GOAL, TORQUE_LIMIT, LOCK = Register(40), Register(42, 2), Register(48, 2), Register(55)
    POSITION, SPEED, LOAD = Register(56, 2), Register(58, 2), Register(60, 2)
    VOLTAGE, TEMPERATURE, STATUS, MOVING = Register(62), Register(63), Register(65), Register(66)

    BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400)
    TABLE_SIZE, EEPROM_SIZE = 71, 40
    FACTORY: ClassVar = {
        MODEL: 777,
        ANSWERS_WRITES: 1,
        MAX_POSITION: COUNTS - 1,
        MAX_TEMPERATURE: 70,
        MAX_TORQUE: FULL_TORQUE,
        LOCK: 1,
    }

    @property
    def goal(self) -> float:
        goal = from_sign_magnitude(self[self.GOAL], 15)
        return min(max(goal, self[self.MIN_POSITION]), self[self.MAX_POSITION]) + self._offset

    @property
    def strength(self) -> float:
        driving = self.torque and not self.registers[self.STATUS.address]
        return min(self[self.TORQUE_LIMIT] / FULL_TORQUE, 1) if driving else 0

    def power_cycle(self) -> None:
        super().power_cycle()
        self[self.TORQUE_LIMIT] = self[self.MAX_TORQUE]

    def tick(self, now: float) -> None:
        overheated = self.temperature > self.registers[self.MAX_TEMPERATURE.address]
        self.registers[self.STATUS.address] = OVERHEATED * overheated

    @staticmethod
    def take_packet(stream: bytearray) -> bytes | None:
        while True:
            skip_to(HEADER, stream)
            if len(stream) < 4:
                return None
            size = 4 + stream[3]
            if stream[2] != 0xFF and 6 <= size <= MAX_PACKET:
                return take(size, stream)
            del stream[0]

    @staticmethod
    def decode(packet: bytes) -> Request | None:
        if not packet.startswith(HEADER):
            return None
        return Request(packet[2], packet[4], packet[5:-1], packet[-1] == checksum(packet[2:-1]))

    @staticmethod
    def split(request: Request) -> Iterator[Request]:
        span, rest = request.parameters[:2], request.parameters[2:]
        synchronous = request.id == BROADCAST and request.intact and rest
        if synchronous and request.instruction == SYNC_READ:
            yield from (Request(id, READ, span, True) for id in rest)
        elif synchronous and request.instruction == SYNC_WRITE:
            for id, data in records(rest, span[1]):
                yield Request(id, WRITE, span[:1] + data, True)
        else:
            yield request

    def obey(self, request: Request, now: float) -> bytes | None:
        id, (_, instruction, parameters, intact) = self.id, request
        if not intact:
            return None
        self.tick(now)
        data = b""
        if instruction == READ and len(parameters) == 2 and parameters[1] <= MAX_PACKET - 6:
            data = self._read(*parameters)
        elif instruction == WRITE and len(parameters) > 1:
            self._write(parameters[0], parameters[1:])
            if not self[self.ANSWERS_WRITES]:
                return None
        elif instruction != PING:
            return None
        body = bytes([id, len(data) + 2, self[self.STATUS]]) + data
        return HEADER + body + bytes([checksum(body)])

    @property
    def _offset(self) -> int:
        return from_sign_magnitude(self[self.OFFSET], 11)

    def _hold(self) -> None:
        self[self.GOAL] = round(self.position - self._offset) % COUNTS

    def _read(self, address: int, size: int) -> bytes:
        self[self.POSITION] = round(self.position - self._offset) % COUNTS
        self[self.SPEED] = to_sign_magnitude(self.speed, 15)
        self[self.LOAD] = to_sign_magnitude(self.load * FULL_TORQUE, 10)
        self[self.VOLTAGE] = round(self.voltage * 10)
        self[self.TEMPERATURE] = round(self.temperature)
        self[self.MOVING] = round(self.speed) != 0
        return bytes(self.registers[address : address + size]).ljust(size, b"\0")

    def _write(self, address: int, data: bytes) -> None:
        """With the lock on, a write to the EEPROM takes effect, but only until the power goes."""
        if address < self.ID.address or address + len(data) > self.POSITION.address:
            return
        self._store(address, data, save=not self[self.LOCK])
        if self.GOAL.within(address, len(data)):
            self.goal_writes += 1
            self[self.TORQUE] = 1  # as the STS3215 is reported to do
