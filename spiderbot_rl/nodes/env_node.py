"""env_node: the task. Actions in, transitions out."""

from contextlib import closing

import torch

from spiderbot_rl.errors import InputError
from spiderbot_rl.nodes.lockstep import EnvServer
from spiderbot_rl.nodes.session import SESSION, SessionFollower
from spiderbot_rl.nodes.shell import Shell
from spiderbot_rl.nodes.sim_topics import FramePublisher, TopicSimulator
from spiderbot_rl.settings import Settings, validate
from spiderbot_rl.sim.protocol import Simulator
from spiderbot_rl.sim.simulator import SimulatedRobots
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.env import TaskEnv


class Parameters(Settings):
    # True: hold a batch of robots, and mirror the first. False: drive one robot by its topics.
    simulate: bool = True
    gui: bool = False


def serve(shell: Shell) -> int:
    given = shell.parameters(Parameters)
    follower = SessionFollower(shell)
    session = follower.session
    robot, task = session.build_robot(), validate(TaskConfig, session.task, SESSION)
    torch.set_num_threads(1)

    simulator: Simulator
    if given.simulate:
        simulator = SimulatedRobots(robot, session.sim, session.seed, shell.stop, given.gui)
    elif session.sim.robots == 1:
        simulator = TopicSimulator(shell, robot)
    else:
        raise InputError("The joint topics carry one robot. Set sim.robots to 1.")
    mirror = FramePublisher(shell, robot) if given.simulate else None

    with closing(TaskEnv(robot, task, simulator, session.seed)) as env:
        server = EnvServer(shell, session, env, env.spaces)
        while True:
            shell.spin_until(lambda: server.pending is not None or follower.finished())
            if follower.finished():
                return 0
            server.serve_pending()
            if mirror:
                mirror.advance(env.frame)
