"""The default training on three seeds: python -m benchmarks.default_training NEW_FOLDER"""

import sys
from pathlib import Path

from benchmarks.runs import gate, metrics, print_header, print_row, timed


def main(folder: Path) -> None:
    print_header("seed", "steps", "start to exit", "peak memory", "gate")
    for seed in range(3):
        run = folder / f"seed{seed}"
        cost = timed("train", "--seed", seed, "--out", run)
        steps, verdict = metrics(run)[-1]["steps"], "passed" if gate(run)["passed"] else "FAILED"
        print_row(
            seed, f"{steps:,.0f}", f"{cost.seconds:.0f} s", f"{cost.megabytes:.0f} MB", verdict
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
