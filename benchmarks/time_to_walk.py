"""From process start to an exported file that passes the walk gate: ours, and two peers'."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.runs import gate, metrics, print_header, print_row, timed, timed_program

PEERS = {
    f"{name}, {layout}": ["-m", f"benchmarks.peers.{module}", "--layout", layout]
    for layout in ("per_leg", "whole_body")
    for name, module in (("rsl_rl", "rsl"), ("Stable-Baselines3", "sb3"))
}
OURS = "spiderbot_rl"


def race(name: str, seed: int, minutes: float, folder: Path) -> dict[str, Any]:
    run = folder / f"{name}_seed{seed}"
    if name == OURS:
        cost, steps = timed("train", "--seed", seed, "--out", run), metrics(run)[-1]["steps"]
    else:
        words = [*PEERS[name], run, "--seed", seed, "--minutes", minutes]
        cost = timed_program(sys.executable, *words)
        steps = json.loads((run / "result.json").read_text())["steps"]
    passed = gate(run / "policy.onnx", "--seed", seed)["passed"]
    print(f"{name}, seed {seed}: {passed=}, {steps:.0f} steps, {cost}", file=sys.stderr)
    return {"passed": passed, "steps": int(steps), **cost._asdict()}


def summarise(runs: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
    """An unfinished run counts as the time that it had, so it can only lower the speed-up."""
    seconds = {name: statistics.median(r["seconds"] for r in each) for name, each in runs.items()}
    faster = min(PEERS, key=seconds.__getitem__)
    return {
        "seconds": seconds[OURS],
        "steps": statistics.median(run["steps"] for run in runs[OURS]),
        "speedup": seconds[faster] / seconds[OURS],
        "faster_peer": faster,
        "speedups": {name: seconds[name] / seconds[OURS] for name in PEERS},
        "runs": runs,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=1.25, help="a peer's limit for each seed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            name: [race(name, seed, given.minutes, Path(folder)) for seed in range(given.seeds)]
            for name in (OURS, *PEERS)
        }
    result = summarise(runs)
    if given.json:
        print(json.dumps(result))
    else:
        print_result(result)


def print_result(result: dict[str, Any]) -> None:
    print_header("PPO of", "seconds, by seed", "thousands of steps", "peak memory")
    for name, each in result["runs"].items():
        seconds = (f"{r['seconds']:.0f}" + " (unfinished)" * (not r["passed"]) for r in each)
        steps = (f"{r['steps'] / 1000:.0f}" for r in each)
        memory = max(run["megabytes"] for run in each)
        print_row(name, ", ".join(seconds), ", ".join(steps), f"{memory:.0f} MB")
    print(f"\nBy the medians, {result['speedup']:.1f} times sooner than {result['faster_peer']}.")


if __name__ == "__main__":
    main()
