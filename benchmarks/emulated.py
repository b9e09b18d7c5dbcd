"""Launch a graph in a namespace of its own, with a node from which to watch and drive it."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from benchmarks.runs import SPIDERBOT
from spiderbot_rl.nodes.service_call import ask
from spiderbot_rl.nodes.shell import Shell, open_shell


@contextmanager
def launched(graph: str, *arguments: str) -> Iterator[tuple[Shell, subprocess.Popen[bytes]]]:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    # A namespace of its own, so that these requests cannot reach a real robot's nodes.
    namespace = f"benchmark{os.getpid()}"
    words = ["launch", graph, f"namespace:={namespace}", *arguments]
    launch = subprocess.Popen([*SPIDERBOT, *words], stdout=sys.stderr)
    try:
        with open_shell("benchmark", Event(), namespace) as shell:
            yield shell, launch
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait()


@contextmanager
def walking(graph: str, *arguments: str) -> Iterator[tuple[Shell, subprocess.Popen[bytes]]]:
    """The emulated robot, on its feet."""
    with launched(graph, "hardware:=emulated", *arguments) as (shell, launch):
        stand_up(shell, launch)
        yield shell, launch


def stand_up(shell: Shell, launch: subprocess.Popen[bytes]) -> None:
    shell.spin_until(
        lambda: (
            shell.node.count_publishers(shell.node.resolve_topic_name("mode"))
            or launch.poll() is not None
        )
    )
    while launch.poll() is None and not (ask(shell, "stand")[0] and ask(shell, "walk")[0]):
        shell.spin_until(lambda: False, 0.5)
