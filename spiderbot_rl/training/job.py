"""A training job from start to finish, for `spiderbot train` and the learner node alike."""

import shlex
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

import torch
from rich.console import Console

from spiderbot_rl.control.policy import Policy
from spiderbot_rl.errors import INTERRUPTED, InputError
from spiderbot_rl.process import as_typed
from spiderbot_rl.robot.description import build_robot
from spiderbot_rl.settings import Tree
from spiderbot_rl.sim.engines import DEFAULT_ENGINE, open_engine, require_engine
from spiderbot_rl.sim.simulator import SimulatedRobots
from spiderbot_rl.tasks.env import TaskEnv
from spiderbot_rl.training.config import RunConfig, amend_config, resolve_config
from spiderbot_rl.training.display import Display
from spiderbot_rl.training.evaluation import Judge
from spiderbot_rl.training.experience import Experience, Interaction
from spiderbot_rl.training.learner import Learner, build_agent
from spiderbot_rl.training.loop import TrainingLoop
from spiderbot_rl.training.run_folder import RunFolder
from spiderbot_rl.training.scorecard import Scorecard


def simulate_here(learner: Learner, stop: Event) -> Experience:
    simulator = SimulatedRobots(learner.robot, learner.config.sim, learner.env_seed, stop)
    env = TaskEnv(learner.robot, learner.config.task, simulator, learner.env_seed)
    return Interaction(learner, env)


def train(
    user: Tree,
    out: Path | None,
    resume: Path | None,
    stop: Event,
    open_experience: Callable[[Learner, Event], Experience] = simulate_here,
    real: bool = False,
) -> int:
    """Start a run with the user's settings, or resume one. Returns the exit status."""
    if resume is None:
        start = RunFolder(str(user["init"])) if user.get("init") else None
        config = resolve_config(user, start.load()[0] if start else None)
        robot = build_robot(config.robot)
        # Whatever can be refused is, before there is a folder to leave behind.
        require_engine(config.sim.engine, robots=config.sim.robots)
        _check_experience(config, real)
        open_engine(DEFAULT_ENGINE, robot, 1).close()  # the strictest reader of a URDF
        build_agent(config, robot, start)
        run = RunFolder.create(out, config, robot)
    elif out is not None and out.resolve() != resume.resolve():
        raise InputError("A resumed run stays in its folder. Leave out the output folder.")
    else:
        run = RunFolder(resume)
        stored, robot = run.load()
        config = amend_config(stored, robot, user)
        _check_experience(config, real)

    # The networks are too small to gain from more threads, and one gives the same sums anywhere.
    torch.set_num_threads(1)
    with run.locked(), closing(Display()) as display:
        learner = Learner(run, config, robot)
        run.write_config(config)
        display.say(
            f"Training {robot.name} on the {config.task.name} task with {config.algo.name} in "
            f"{config.sim.engine}, from step {learner.steps:,}. The run is in {run.path}"
        )
        finished = learner.best and learner.best.has_margin and config.stop_at_gate
        if finished and not user.keys() & {"steps", "minutes"}:
            display.say("It is already through the gate. Give it steps or minutes to train on.")
            learner.export_best()
        else:
            TrainingLoop(learner, display, stop).run(open_experience)
    return _conclude(learner, stop)


def _check_experience(config: RunConfig, real: bool) -> None:
    if real != (config.experience == "real"):
        how = "`spiderbot train`" if real else "the train_real launch"
        raise InputError(f"This run's experience is {config.experience}. Use {how}, or use init.")


def _first_card(learner: Learner, stop: Event) -> Scorecard:
    """For a run that met its budget before it ever tried the gate."""
    judge = Judge(learner.robot, learner.config.sim.engine, learner.config.seed, stop)
    return judge.evaluate(Policy(learner.run.policy))


def _conclude(learner: Learner, stop: Event) -> int:
    config, folder = learner.config, shlex.quote(str(learner.run.path))
    spiderbot = as_typed("spiderbot")
    if config.experience == "real":
        print(f"{learner.steps:,} steps on the robot. The latest policy is {learner.run.policy}")
        print(f"To go on, launch train_real again with resume:={folder}")
        return INTERRUPTED if stop.is_set() else 0
    if stop.is_set():
        print(f"Stopped and saved at step {learner.steps:,}. To go on:")
        print(f"  {spiderbot} train --resume {folder}")
        return INTERRUPTED
    card = learner.best.card if learner.best else _first_card(learner, stop)
    Console().print(card.table())
    print(f"{learner.steps:,} steps in {learner.seconds:.0f} s. The policy is {learner.run.policy}")
    if card.passed:
        print(f"Next, check it or drive it from cmd_vel:\n  {spiderbot} eval {folder}")
        print(f"  {spiderbot} launch deploy sim:=mujoco policy:={folder}")
    else:
        print(f"To train on:\n  {spiderbot} train --resume {folder} --steps {2 * learner.steps}")
    # A run that was given a budget has done as asked. One that was not had the gate as its job.
    return 0 if card.passed or config.has_budget else 1
