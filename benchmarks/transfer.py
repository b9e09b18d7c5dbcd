"""The default training on several seeds, and its gate in every engine: transfer FOLDER [SEEDS]."""

import sys
from pathlib import Path

from benchmarks.runs import gate, metrics, print_header, print_row, timed

TRIALS = {
    "MuJoCo": ("--sim", "mujoco"),
    "MuJoCo, 40 ms delay": ("--delay-ms", 40),
    "PyBullet": ("--sim", "pybullet"),
    "Gazebo": ("--sim", "gazebo"),
}
FIGURES = {
    "forward, m/s": ("forward_speed", 1, ".3f"),
    "speed error, m/s": ("worst_speed_error", 1, ".3f"),
    "turn error, rad/s": ("worst_turn_error", 1, ".3f"),
    "lift, mm": ("foot_lift", 1000, ".0f"),
    "torque, N·m": ("worst_rms_torque", 1, ".2f"),
}


def main(folder: str, seeds: str = "10") -> None:
    runs = [Path(folder) / f"seed{seed}" for seed in range(int(seeds))]
    for seed, run in enumerate(runs):
        timed("train", "--seed", seed, "--out", run)
    print("\nThousands of steps:", *(f"{metrics(run)[-1]['steps'] / 1000:.0f}" for run in runs))
    print_header("engine", "passed", *FIGURES)
    for name, flags in TRIALS.items():
        cards = [gate(run, *flags) for run in runs]
        cells = (
            " to ".join(
                format(end(card[key] for card in cards) * scale, form) for end in (min, max)
            )
            for key, scale, form in FIGURES.values()
        )
        print_row(name, f"{sum(card['passed'] for card in cards)} of {len(cards)}", *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
