"""Record an emulated robot with hidden servos, fit, retrain: servo_fit [SECONDS [NOISE]]."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from geometry_msgs.msg import Twist

from benchmarks.emulated import launched, stand_up
from benchmarks.runs import gate, print_header, print_row, timed, trained
from benchmarks.servo_loop import COMMANDS
from spiderbot_rl.nodes.transport.service_call import ask
from spiderbot_rl.robot.description import load_robot
from spiderbot_rl.settings import to_yaml

# Softer, slower, stickier and later than the stock servo.
HIDDEN = {"stiffness": 10.0, "no_load_speed": 3.3, "friction": 0.1, "delay": 0.045}
EMULATOR = [sys.executable, "-m", "spiderbot_rl.nodes.executables", "emulator_node", "--ros-args"]


def record(hidden: Path, bag: Path, seconds: float, noise: str) -> None:
    """The emulator runs apart from the launch, whose driver must know only the stock robot."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    port = bag.with_name("port")
    namespace = f"__ns:=/benchmark{os.getpid()}"  # that of `launched`
    words = ["-p", f"port:={port}", "-p", f"robot:={hidden}", "-r", namespace]
    emulator = subprocess.Popen([*EMULATOR, *words], stdout=sys.stderr)
    driver = ["hardware:=feetech", f"calibration:={port}.yaml", "imu:=imu/sensor"]
    recorder = ["record:=true", f"bag:={bag}", f"noise:={noise}"]
    try:
        while not Path(f"{port}.yaml").exists():
            if emulator.poll() is not None:
                sys.exit("The emulator failed")
            time.sleep(0.1)
        with launched("deploy", *driver, *recorder) as (base, launch):
            publisher = base.node.create_publisher(Twist, "cmd_vel", 1)
            base.spin_until(lambda: publisher.get_subscription_count() or launch.poll(), 120)
            moves = itertools.cycle(filter(any, COMMANDS))
            for command in itertools.islice(moves, round(seconds / 5)):
                if not ask(base, "walk")[0]:  # also after a hold-up has made it sit down
                    stand_up(base, launch)
                twist = Twist()
                twist.linear.x, twist.linear.y, twist.angular.z = command
                for _ in range(25):
                    publisher.publish(twist)
                    base.spin_until(lambda: False, 0.2)
    finally:
        emulator.send_signal(signal.SIGINT)
        emulator.wait()


def main(seconds: str = "40", noise: str = "0.05") -> None:
    stock = load_robot()
    servo = stock.servo.model_copy(update=HIDDEN)
    with tempfile.TemporaryDirectory() as name:
        hidden, bag, fit = (Path(name, part) for part in ("hidden.yaml", "bag", "fit"))
        hidden.write_text(to_yaml(stock.config.model_copy(update={"servo": servo})))
        record(hidden, bag, float(seconds), noise)
        cost = timed("bag", "fit", bag, "--out", fit)
        fitted = load_robot(str(fit / "robot.yaml")).servo
        print_header("parameter", "stock", "hidden", "fitted")
        for key in ("stiffness", "damping", "friction", "delay", "rotor_inertia", "backlash"):
            print_row(key, *(f"{getattr(each, key):.3g}" for each in (stock.servo, servo, fitted)))
        print(f"\nThe fit took {cost.seconds:.0f} s and {cost.megabytes:.0f} MB.")

        trained("--robot", fit / "robot.yaml", "--out", fit / "run")
        print_header("policy", "gate", "worst speed error, m/s", "worst turn error, rad/s")
        for label, policy in (("pretrained", []), ("retrained", [fit / "run"])):
            result = gate(*policy, "--robot", hidden)
            errors = (f"{result[key]:.3f}" for key in ("worst_speed_error", "worst_turn_error"))
            print_row(label, "passed" if result["passed"] else "not passed", *errors)


if __name__ == "__main__":
    main(*sys.argv[1:])
