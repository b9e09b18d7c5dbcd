"""Train a comparison's runs, and keep each finished one."""

import contextlib
import io
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from threading import Event

from spiderbot_rl.control.pairing import CONFIG_FILE
from spiderbot_rl.control.policy import POLICY_FILE, Policy
from spiderbot_rl.evaluation.summary import summarise
from spiderbot_rl.files import write_atomically
from spiderbot_rl.plugins import Plugin, load
from spiderbot_rl.process import CORES
from spiderbot_rl.robot.description import URDF_FILE, Robot, build_robot
from spiderbot_rl.robot.urdf_export import save_meshes
from spiderbot_rl.settings import Tree
from spiderbot_rl.training import job
from spiderbot_rl.training.comparison.cluster import require_ray, run_all
from spiderbot_rl.training.comparison.grid import RESULT_FILE, Entry
from spiderbot_rl.training.config import RunConfig
from spiderbot_rl.training.metrics import EPISODES_FILE, METRICS_FILE
from spiderbot_rl.training.run_folder import RunFolder

KEPT = (CONFIG_FILE, URDF_FILE, POLICY_FILE, METRICS_FILE, EPISODES_FILE)
UNSEEN = 1000  # added to the seed for the final gate: training chose its best by the run's own


def run_missing(
    entries: list[Entry], plugins: list[Plugin], address: str | None, cores: int, stop: Event
) -> bool:
    """Tells whether every run is now finished."""
    missing = [entry for entry in entries if not entry.finished]
    print(f"{len(entries) - len(missing)} of {len(entries)} runs are done already", file=sys.stderr)
    if missing:
        require_ray()
        calls = [
            (entry.config.model_dump(), build_robot(entry.config.robot).urdf.text, plugins)
            for entry in missing
        ]
        for index, outcome in run_all(train_one, calls, address, cores, stop):
            folder = missing[index].folder
            if isinstance(outcome, Exception):
                print(f"{folder.name} failed: {outcome}", file=sys.stderr)
                continue
            folder.mkdir(parents=True, exist_ok=True)
            save_meshes(build_robot(missing[index].config.robot).urdf, folder)
            for name, data in outcome.items():  # the result comes last, and marks the run finished
                write_atomically(folder / name, data)
            print(f"{folder.name} is done", file=sys.stderr)
    return all(entry.finished for entry in entries)


def train_one(settings: Tree, urdf: str, plugins: list[Plugin]) -> dict[str, bytes]:
    """Runs on any machine of the cluster, which need share no files with this one."""
    os.environ[CORES] = "1"
    for plugin in plugins:
        load(plugin)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        file, run = Path(scratch) / URDF_FILE, RunFolder(Path(scratch) / "run")
        file.write_text(urdf)
        settings["robot"] |= {"urdf": str(file), "xacro_args": {}}
        job.train(settings, run.path, None, Event(), report=False)
        result = judge(*run.load(), Policy(run.policy))
        return {name: (run.path / name).read_bytes() for name in KEPT} | {RESULT_FILE: result}


def judge(config: RunConfig, robot: Robot, policy: Policy, stop: Event | None = None) -> bytes:
    """A result file: what `spiderbot eval --json` prints, on a seed that training did not use."""
    evaluator = replace(config.evaluator(robot, stop, UNSEEN), gate=config.gate_in_force)
    figures = summarise(evaluator, policy, baselines=False).as_json()
    return json.dumps({"format_version": 1, **figures}, indent=1).encode()
