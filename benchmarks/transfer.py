"""The gate in every engine, for each run folder given: python -m benchmarks.transfer RUN..."""

import sys

from benchmarks.runs import gate, print_header, print_row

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


def main(runs: list[str]) -> None:
    print_header("engine", "passed", *FIGURES)
    for name, flags in TRIALS.items():
        cards = [gate(run, *flags) for run in runs]
        cells = (
            ", ".join(format(card[key] * scale, form) for card in cards)
            for key, scale, form in FIGURES.values()
        )
        print_row(name, f"{sum(card['passed'] for card in cards)} of {len(cards)}", *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
