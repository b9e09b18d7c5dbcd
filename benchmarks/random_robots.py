"""Import random robots, and train those that pass the check, with the defaults: FOLDER [SEED]..."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.random_urdf import draw_robot
from benchmarks.runs import SPIDERBOT, failing, metrics, print_header, print_row, trained

SEEDS = range(220, 250)  # the defaults were tuned on seeds below 220


def main(folder: str, *seeds: str) -> None:
    print_header("seed", "legs and joints", "servo", "the check", "steps", "the walk gate")
    passes = []
    for seed in map(int, seeds or SEEDS):
        drawn, home = draw_robot(seed), Path(folder) / f"robot{seed}"
        urdf, robot = home.with_suffix(".urdf"), home / "robot.yaml"
        urdf.write_text(drawn.urdf)
        _spiderbot("robot", "import", urdf, "--servo", drawn.servo, "--out", home)
        row = seed, drawn.description, drawn.servo
        if not robot.exists():
            print_row(*row, "not imported", "", "")
        elif problems := json.loads(_spiderbot("robot", "check", robot, "--json"))["problems"]:
            print_row(*row, "; ".join(text.partition(":")[0] for text in problems), "", "")
        else:
            trained("--robot", robot, "--out", home / "run")
            missed = failing(home / "run", "--seed", seed)
            passes.append(not missed)
            print_row(*row, "ok", f"{metrics(home / 'run')[-1]['steps']:,.0f}", missed or "passed")
    print(f"\n{len(passes)} pass the check, and {sum(passes)} of those pass the walk gate.")


def _spiderbot(*words: object) -> bytes:
    return subprocess.run([*SPIDERBOT, *map(str, words)], stdout=subprocess.PIPE).stdout


if __name__ == "__main__":
    main(*sys.argv[1:])
