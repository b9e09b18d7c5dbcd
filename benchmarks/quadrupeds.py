"""The quadrupeds' default trainings, from start to exit: FOLDER [walk|terrain] [SEED]..."""

import sys
from pathlib import Path

from benchmarks.runs import failing, metrics, print_header, print_row, timed, trained

TUCKED = Path(__file__).parent.parent / "test" / "robots" / "dog_feet_tucked_in.urdf"
SEEDS = {"walk": ("31", "32", "33", "34", "35"), "terrain": ("31", "32")}
BUDGETS = {"walk": (), "terrain": ("--steps", 510_000)}
GATES = {"walk": "walk", "terrain": "terrain_half"}
UNSEEN = 1000  # added to the seed, since training stopped on the gate with its own


def main(folder: str, task: str = "walk", *seeds: str) -> None:
    home = Path(folder) / task
    timed("robot", "import", TUCKED, "--servo", "sts3215_12v", "--out", home / "tucked")
    robots = {"dog": "dog", "spider4": "spider4", TUCKED.stem: home / "tucked"}
    print_header("robot", "seed", "seconds", "steps", f"the {GATES[task]} gate, with another seed")
    for seed in map(int, seeds or SEEDS[task]):
        for name, robot in robots.items():
            run = home / f"{name}_{seed}"
            options = "--robot", robot, "--task", task, "--seed", seed, *BUDGETS[task]
            seconds = trained(*options, "--out", run)
            missed = failing(run, "--gate", GATES[task], "--seed", seed + UNSEEN)
            steps = f"{metrics(run)[-1]['steps']:,.0f}"
            print_row(name, seed, f"{seconds:.0f}", steps, missed or "passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
