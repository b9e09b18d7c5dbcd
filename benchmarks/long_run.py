"""The default training, and one ten times as long."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.runs import metrics, print_header, print_row, timed

STEPS = 48_000


def main() -> None:
    print_header("steps", "steps/s, over the last 24,000", "peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for steps in (STEPS, 10 * STEPS):
            run = Path(folder) / str(steps)
            words = ["--set", "stop_at_gate=false", "--set", f"evaluate_every={STEPS}"]
            cost = timed("train", "--steps", steps, "--out", run, *words)
            rows = [row for row in metrics(run) if row["steps"] > steps - STEPS / 2]
            rate = statistics.median(row["steps_per_second"] for row in rows)
            print_row(f"{steps:,}", f"{rate:,.0f}", f"{cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
