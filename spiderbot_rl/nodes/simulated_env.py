"""env_node with a simulator. Actions in, transitions out."""

from contextlib import closing

import torch

from spiderbot_rl.errors import InputError
from spiderbot_rl.nodes.lockstep import EnvServer
from spiderbot_rl.nodes.session import SESSION, SessionFollower
from spiderbot_rl.nodes.shell import Shell
from spiderbot_rl.nodes.sim_topics import FramePublisher, TopicSimulator
from spiderbot_rl.settings import validate
from spiderbot_rl.sim.protocol import Simulator
from spiderbot_rl.sim.simulator import SimulatedRobots
from spiderbot_rl.tasks.config import TaskConfig
from spiderbot_rl.tasks.env import TaskEnv


def simulate(shell: Shell, batched: bool, gui: bool) -> int:
    follower = SessionFollower(shell)
    session = follower.session
    robot, task = session.build_robot(), validate(TaskConfig, session.task, SESSION)
    torch.set_num_threads(1)

    simulator: Simulator
    if batched:
        simulator = SimulatedRobots(robot, session.sim, session.seed, shell.stop, gui)
    elif session.sim.robots == 1:
        simulator = TopicSimulator(shell, robot)
    else:
        raise InputError("The joint topics carry one robot. Set sim.robots to 1.")
    mirror = FramePublisher(shell, robot) if batched else None

    with closing(TaskEnv(robot, task, simulator, session.seed)) as env:
        server = EnvServer(shell, session, env, env.spaces)
        while True:
            shell.spin_until(lambda: server.pending is not None or follower.finished())
            if follower.finished():
                return 0
            server.serve_pending()
            if mirror:
                mirror.advance(env.frame)
