"""Training's steps/s over topics and in one process: python -m benchmarks.topics NEW_FOLDER

The two take turns, so that a machine whose speed wanders slows both alike.
"""

import sys
from pathlib import Path

from benchmarks.runs import metrics, print_header, print_row, timed

STEPS, ROUNDS = 15_360, 3


def main(folder: Path) -> None:
    print_header("round", "in one process", "over topics", "ratio", "same policy file")
    for number in range(ROUNDS):
        near, far = folder / f"near{number}", folder / f"far{number}"
        timed("train", "--steps", STEPS, "--out", near)
        timed("launch", "train_sim", f"steps:={STEPS}", f"out:={far}")
        here, there = (STEPS / metrics(run)[-1]["seconds"] for run in (near, far))
        same = (near / "policy.onnx").read_bytes() == (far / "policy.onnx").read_bytes()
        print_row(number + 1, f"{here:,.0f}", f"{there:,.0f}", f"{there / here:.0%}", same)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
