import errno
import os
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from conftest import need, wait_until
from hypothesis import given, settings
from hypothesis import strategies as st

from spiderbot_rl.errors import InputError
from spiderbot_rl.hardware import pca9685, port
from spiderbot_rl.hardware.brand import MAX_PACKET, Register
from spiderbot_rl.hardware.bus import Bus
from spiderbot_rl.hardware.calibration import BusConfig, Calibration
from spiderbot_rl.hardware.servos import BRANDS, open_servos
from spiderbot_rl.robot.description import Robot, SafetyLimits
from spiderbot_rl.sim.emulation.bus import EmulatedBus, running_bus
from spiderbot_rl.sim.emulation.faults import Faults

PER_RADIAN = 4096 / (2 * np.pi)
SIGN, ZERO = np.resize([1, -1, -1], 32), 1500 + 30 * np.arange(32)
ANGLES = np.linspace(-0.9, 0.9, 32)
LATENCY = 0.15  # s: the emulator may be kept waiting for a core
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
each_brand = pytest.mark.parametrize("brand", BRANDS)


class Bench:
    """The real driver on emulated buses. The joints are shared out in order."""

    def __init__(self, stack, robot, brand, buses=1, zero=ZERO, latency=LATENCY):
        each = 32 // buses
        self.buses = [stack.enter_context(running_bus(brand, range(each))) for _ in range(buses)]
        self.bus, self.servos = self.buses[0], [s for bus in self.buses for s in bus.servos]
        ports = {f"b{n}": {"port": b.port, "latency": latency} for n, b in enumerate(self.buses)}
        joints = {
            name: {"bus": f"b{j // each}", "id": j % each, "sign": int(SIGN[j]), "zero": zero[j]}
            for j, name in enumerate(robot.joint_names)
        }
        self.calibration = Calibration(hardware=brand, buses=ports, joints=joints)
        self.zero = zero
        self.pose(ANGLES)
        self.driver = stack.enter_context(closing(open_servos(robot, self.calibration)))

    def pose(self, angles):
        for servo, counts in zip(self.servos, self.zero + SIGN * angles * PER_RADIAN, strict=True):
            servo.position = counts % 4096

    def aims_at(self, angles):
        goals = np.array([servo.goal for servo in self.servos])
        return np.allclose(goals, self.zero + SIGN * angles * PER_RADIAN, atol=0.51)

    def torque(self):
        return [servo.torque for servo in self.servos]


@pytest.fixture
def bench(robot):
    with ExitStack() as stack:

        def build(*args, timeout=2.5, **options):  # long, to keep the watchdog out of the way
            config = robot.config.model_copy(update={"safety": SafetyLimits(timeout=timeout)})
            return Bench(stack, Robot(config, robot.urdf), *args, **options)

        yield build


def answer(brand, servo, data):
    instruction, error = (0x55, b"\0") if brand == "dynamixel" else (0, b"")
    return BRANDS[brand].packet(servo, instruction, error + data)


class Recorder:
    """Stands for a vendor SDK's port, and keeps what is written."""

    is_using, written = False, b""

    def writePort(self, packet):  # noqa: N802
        self.written += bytes(packet)
        return len(packet)

    def __getattr__(self, name):
        return lambda *_: None


def test_feetech_requests_match_the_vendors_bytes():
    need("scservo_sdk")
    from scservo_sdk import sms_sts

    wire, brand = Recorder(), BRANDS["feetech"]
    sms_sts(wire).syncWriteTxOnly(42, 2, [1, 0, 8, 7, 255, 15], 6)
    sms_sts(wire).syncReadTx(56, 4, [1, 7], 2)
    (write,) = brand.sync_write(brand.goal, {1: 2048, 7: 4095})
    assert write + brand.sync_read(brand.motion, [1, 7]) == wire.written


def test_dynamixel_requests_match_the_vendors_bytes_when_stuffed():
    need("dynamixel_sdk")
    from dynamixel_sdk import PacketHandler

    vendor, brand = PacketHandler(2.0), BRANDS["dynamixel"]
    values = [1, 0xFF, 0xFF, 0xFD, 0, 7, 0xFE, 0xFF, 0xFF, 0xFF]
    # Not through its txPacket, which throws the stuffed packet away and sends the plain one.
    plain = [0xFF, 0xFF, 0xFD, 0, 0xFE, 17, 0, 0x83, 116, 0, 4, 0, *values, 0, 0]
    body = vendor.addStuffing(plain)[:-2]
    expected = bytes(body) + vendor.updateCRC(0, body, len(body)).to_bytes(2, "little")
    assert brand.sync_write(brand.goal, {1: 0xFDFFFF, 7: -2}) == [expected]


@each_brand
def test_a_long_write_is_split_within_the_packet_limit(brand):
    with closing(EmulatedBus(brand, range(200))) as bus:
        make, ours = bus.make, BRANDS[brand]
    packets = ours.sync_write(ours.goal, dict.fromkeys(range(200), 0xFDFFFF))
    assert max(map(len, packets)) <= MAX_PACKET
    assert [part.id for p in packets for part in make.split(make.decode(p))] == list(range(200))


@each_brand
@seeded
@given(data=st.data(), size=st.integers(1, 10))
def test_no_byte_stream_crashes_or_clogs_a_parser(brand, data, size):
    good = answer(brand, 3, bytes(size))
    piece = st.binary(max_size=20) | st.integers(1, len(good)).map(lambda end: good[:end])
    buffer = bytearray()
    for chunk in data.draw(st.lists(piece, max_size=30)):
        buffer += chunk
        assert all(len(d) == size for d in BRANDS[brand].take_answers(buffer, size).values())
        assert len(buffer) < len(good) + size


@each_brand
@seeded
@given(data=st.data(), stride=st.integers(1, 40))
def test_good_answers_are_recovered_among_garbage(brand, data, stride):
    payloads = st.binary(min_size=4, max_size=4) | st.just(b"\xff\xff\xfd\x00")
    sent = data.draw(st.dictionaries(st.integers(0, 252), payloads, min_size=1, max_size=6))
    garbage = st.lists(st.binary(max_size=6) | st.just(BRANDS[brand].header), max_size=4)
    stream = b"".join(b"".join(data.draw(garbage)) + answer(brand, *each) for each in sent.items())
    buffer, found = bytearray(), {}
    for start in range(0, len(stream), stride):
        buffer += stream[start : start + stride]
        found |= BRANDS[brand].take_answers(buffer, 4)
    assert found == sent


@each_brand
def test_any_flipped_bit_costs_that_answer_alone(brand):
    first, second = answer(brand, 1, b"abcd"), answer(brand, 2, b"efgh")
    for bit in range(8 * len(first)):
        buffer = bytearray(first + second)
        buffer[bit // 8] ^= 1 << bit % 8
        assert BRANDS[brand].take_answers(buffer, 4) == {2: b"efgh"}


@each_brand
@pytest.mark.parametrize("buses", [1, 2])
def test_it_reads_engages_writes_and_relaxes(bench, brand, buses):
    rig = bench(brand, buses)
    for servo in rig.servos:
        servo.speed = -1.5 * PER_RADIAN
    rig.buses[-1].faults = Faults(temperature=51, hot=(5,), voltage=11.3)
    cycles = np.array([rig.driver.read() for _ in range(8)])
    assert np.allclose(cycles[:, 0], ANGLES, atol=1e-3)
    assert np.allclose(cycles[:, 1], -1.5 * SIGN, atol=0.02)
    temperature, voltage = np.nanmax(cycles[:, 2:], axis=0)
    assert (temperature.argmax(), temperature.max(), voltage[-1]) == (
        32 - 32 // buses + 5,
        51,
        11.3,
    )
    assert not any(servo.torque or servo.goal_writes or servo.return_delay for servo in rig.servos)

    rig.driver.engage(np.where(np.arange(32) < 4, ANGLES / 2, np.nan))
    assert rig.torque() == [True] * 4 + [False] * 28
    rig.driver.engage(ANGLES / 2)
    assert all(rig.torque())
    wait_until(
        lambda: rig.aims_at(-ANGLES), 10, lambda: rig.driver.write(-ANGLES) or time.sleep(0.02)
    )
    rig.driver.relax()
    assert (any(rig.torque()), rig.driver.errors) == (False, 0)


@each_brand
def test_a_lost_servo_does_not_silence_those_behind_it(bench, brand):
    rig = bench(brand)
    rig.bus.faults = Faults(lost=(3, 20), stall=True)
    assert list(np.flatnonzero(np.isnan(rig.driver.read().position))) == [3, 20]
    assert rig.driver.errors == 2
    rig.bus.faults = Faults(lost=(20,), stall=True)
    rig.driver.read()
    assert list(np.flatnonzero(np.isnan(rig.driver.read().position))) == [20]


@each_brand
def test_damaged_packets_give_no_wrong_value_and_do_not_defeat_relax(bench, brand):
    rig = bench(brand, latency=0.02)
    rig.driver.engage(ANGLES)
    wait_until(lambda: all(rig.torque()), 10)
    rig.bus.faults = Faults(corrupt=0.05)
    positions = np.array([rig.driver.read().position for _ in range(6)])
    assert np.nanmax(np.abs(positions - ANGLES)) < 1e-3

    class LosesTwo(Faults):
        def transmit(self, packet, chance):
            if packet == off and len(lost) < 2:
                lost.append(packet)
                return b""
            return packet

    lost, (off,) = [], BRANDS[brand].sync_write(BRANDS[brand].torque, dict.fromkeys(range(32), 0))
    rig.bus.faults = LosesTwo()
    rig.driver.relax()
    wait_until(lambda: not any(rig.torque()), 10)
    assert len(lost) == 2


@each_brand
def test_an_answer_that_comes_a_cycle_late_is_not_taken_as_fresh(brand, monkeypatch):
    with closing(EmulatedBus(brand, [1])) as emulated:
        bus, asked = Bus(BRANDS[brand], BusConfig(port=emulated.port)), []
        register, send = Register(56, 2), bus.port.send
        monkeypatch.setattr(bus.port, "send", asked.append)
        assert bus.read(register, [1]) == {}

        def deliver(request):
            send(request)
            emulated.serve(0.05)

        monkeypatch.setattr(bus.port, "send", lambda _: deliver(asked[0]))
        assert bus.read(register, [1]) == {}
        monkeypatch.setattr(bus.port, "send", deliver)
        assert list(bus.read(register, [1])) == [1]
        bus.close()


@each_brand
def test_no_late_answer_of_another_register_can_pass_for_a_position(brand):
    with closing(EmulatedBus(brand, [1])) as emulated:
        bus = Bus(BRANDS[brand], BusConfig(port=emulated.port))
        motion, *others = (
            {bus.padded(getattr(bus.brand, name)).size for _ in range(6)}
            for name in ("motion", "health", "goal", "torque")
        )
        bus.close()
    assert not motion & set().union(*others)


def test_the_watchdog_stops_a_dynamixel_and_later_goals_revive_it(bench):
    rig = bench("dynamixel", timeout=0.15)
    rig.driver.engage(ANGLES / 2)
    wait_until(lambda: all(servo[servo.WATCHDOG] == 0xFF for servo in rig.servos), 10)
    taken = rig.bus.goal_writes
    rig.driver.write(ANGLES / 3)
    wait_until(lambda: rig.bus.goal_writes == taken + 32, 10)
    wait_until(lambda: all(servo[servo.WATCHDOG] == 0xFF for servo in rig.servos), 10)


def test_a_dynamixel_crosses_the_wrap_the_short_way(bench):
    rig = bench("dynamixel", zero=np.full(32, 4000))
    last = rig.servos[-1]
    rig.pose(0.5 * SIGN)  # all are now past the wrap, at 230
    last[last.MAX_POSITION] = 0xFFFFFFFF  # multi-turn mode has no limits
    assert np.allclose(rig.driver.read().position, 0.5 * SIGN, atol=1e-3)
    rig.driver.engage(np.zeros(32))
    assert (last[last.OPERATING_MODE], last.goal) == (4, -96)


def test_a_feetech_range_across_the_wrap_is_refused_with_the_remedy(bench):
    with pytest.raises(InputError, match=r"leg1_coxa crosses.*calibrate --joint"):
        bench("feetech", zero=np.array([100, *ZERO[1:]]))


def test_an_unplugged_adapter_is_silent_until_it_is_back(robot, tmp_path, monkeypatch):
    monkeypatch.setattr(port, "REOPEN_PERIOD", 0)
    link = tmp_path / "adapter"
    calibration = Calibration(
        hardware="feetech",
        buses={"main": {"port": str(link), "latency": LATENCY}},
        joints={"leg1_coxa": {"id": 1, "sign": 1, "zero": 2048}},
    )
    with running_bus("feetech", [1]) as bus:
        link.symlink_to(bus.port)
        driver = open_servos(robot, calibration)
        with pytest.raises(InputError, match="another program has it"):
            open_servos(robot, calibration)
    link.unlink()
    driver.engage(ANGLES)
    driver.write(ANGLES)
    driver.relax()
    assert np.isnan(driver.read()).all()
    with pytest.raises(InputError, match="adapter: it does not exist"):
        open_servos(robot, calibration)
    with running_bus("feetech", [1]) as bus, closing(driver):
        link.symlink_to(bus.port)
        assert driver.read().position[0] == 0


def test_a_forbidden_port_names_the_group(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(InputError, match="usermod -aG dialout"):
        port.Port("adapter", 57600)


class Chip:
    """A PCA9685's registers as they are at power-on, with the chip's rules for writing."""

    def __init__(self):
        self.registers, self.failures = bytearray(256), 0
        self.registers[0], self.registers[0xFE] = 0x11, 0x1E
        self.registers[9:70:4] = b"\x10" * 16

    def write(self, register, data):
        if self.failures:
            self.failures -= 1
            raise OSError(errno.EREMOTEIO, "Remote I/O error")
        assert len(data) <= 32
        for byte in data:
            if register != 0xFE or self.registers[0] & 0x10:
                self.registers[register] = byte
            register += bool(self.registers[0] & 0x20)

    def pulses(self):
        """Microseconds by channel, of those that have any."""
        on, off = np.frombuffer(self.registers[6:70], "<u2").reshape(16, 2).T.astype(int)
        tick, asleep = (self.registers[0xFE] + 1) / 25, self.registers[0] & 0x10
        return {c: (off[c] - on[c]) * tick for c in range(16) if off[c] < 4096 and not asleep}


def attach_chips(monkeypatch, folder):
    """Two boards, on an I2C device that is a plain file."""
    chips, device = {0x40: Chip(), 0x41: Chip()}, folder / "i2c-1"

    class I2c(pca9685.SMBus):
        def open(self, path):
            self.fd = os.open(path, os.O_RDWR)

        def read_byte_data(self, address, register):
            if address not in chips:
                raise OSError(errno.EREMOTEIO, "Remote I/O error")
            return chips[address].registers[register]

        def write_byte_data(self, address, register, value):
            chips[address].write(register, [value])

        def write_i2c_block_data(self, address, register, data):
            chips[address].write(register, data)

    device.touch()
    monkeypatch.setattr(pca9685, "SMBus", I2c)
    return device, *chips.values()


def test_a_pca9685_gets_the_right_registers(robot, tmp_path, monkeypatch):
    device, first, second = attach_chips(monkeypatch, tmp_path)
    buses = {f"b{n}": {"port": str(device), "address": 0x40 + n} for n in range(2)}
    joints = {
        name: {"bus": f"b{j // 16}", "id": j % 16, "sign": int(SIGN[j])}
        | {"zero": 1500, "per_radian": 600}
        for j, name in enumerate(robot.joint_names)
    }
    calibration = Calibration(hardware="pca9685", buses=buses, joints=joints)
    driver = open_servos(robot, calibration)
    assert first.registers == Chip().registers
    assert (driver.reports, np.isnan(driver.read()).all()) == (False, True)
    with pytest.raises(InputError, match="another program"):
        open_servos(robot, calibration)

    driver.engage(np.array([0, np.nan, -9, *[np.nan] * 29]))
    assert first.registers[0xFE] == 121  # 25 MHz / 4096 / 50 Hz - 1
    assert first.pulses() == pytest.approx({0: 1500, 2: 2500}, abs=2.5)
    assert not second.pulses()
    second.failures = 1
    driver.write(ANGLES)
    driver.write(ANGLES)
    widths = [*first.pulses().values(), *second.pulses().values()]
    assert np.allclose(widths, 1500 + 600 * SIGN * ANGLES, atol=2.5)
    first.failures = 2
    driver.relax()
    assert (first.pulses(), second.pulses(), driver.errors) == ({}, {}, 3)
    driver.close()

    absent = {"main": BusConfig(port=str(device), address=0x42)}
    with pytest.raises(InputError, match="No PCA9685 answers at 0x42"):
        open_servos(robot, Calibration(hardware="pca9685", buses=absent))
