"""The table of servo brands, and the one way to open a robot's servos."""

from spiderbot_rl.errors import InputError
from spiderbot_rl.hardware.brand import Brand
from spiderbot_rl.hardware.calibration import Calibration
from spiderbot_rl.hardware.dynamixel import Dynamixel
from spiderbot_rl.hardware.feetech import Feetech
from spiderbot_rl.hardware.pca9685 import PwmServos
from spiderbot_rl.hardware.protocol import Servos
from spiderbot_rl.hardware.serial_servos import SerialServos
from spiderbot_rl.robot.description import Robot

BRANDS: dict[str, Brand] = {"feetech": Feetech(), "dynamixel": Dynamixel()}
PWM = "pca9685"


def open_servos(robot: Robot, calibration: Calibration, read_only: bool = False) -> Servos:
    """Joints that are not calibrated stay silent. `read_only` changes no servo's settings."""
    if calibration.hardware == PWM:
        return PwmServos(robot, calibration)
    if calibration.hardware not in BRANDS:
        raise InputError(
            f"With {calibration.hardware} the controller owns the bus. Use its own tools."
        )
    servos = SerialServos(BRANDS[calibration.hardware], robot, calibration)
    if not read_only:
        servos.configure()
    return servos
