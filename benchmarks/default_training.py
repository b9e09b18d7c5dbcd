"""The default training on three seeds, and seed 0 again over topics: python -m ... NEW_FOLDER"""

import sys
from pathlib import Path

from benchmarks.runs import gate, metrics, print_header, print_row, timed


def report(label: str, run: Path, *command: object) -> None:
    cost, last = timed(*command), metrics(run)[-1]
    print_row(
        label,
        f"{last['steps']:,.0f}",
        f"{cost.seconds:.0f} s",
        f"{last['steps'] / last['seconds']:,.0f}",
        f"{cost.megabytes:.0f} MB",
        "passed" if gate(run)["passed"] else "FAILED",
    )


def main(folder: Path) -> None:
    print_header("run", "steps", "start to exit", "steps/s", "peak memory", "gate")
    for seed in range(3):
        run = folder / f"seed{seed}"
        report(f"seed {seed}", run, "train", "--seed", seed, "--out", run)
    run = folder / "topics"
    report("seed 0, over topics", run, "launch", "train_sim", f"out:={run}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
