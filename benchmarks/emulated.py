"""Launch a graph on the emulated robot, and put it on its feet."""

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
def walking(graph: str, *arguments: str) -> Iterator[tuple[Shell, subprocess.Popen[bytes]]]:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    # A namespace of its own, so that these requests cannot reach a real robot's nodes.
    namespace = f"benchmark{os.getpid()}"
    words = ["launch", graph, "hardware:=emulated", f"namespace:={namespace}", *arguments]
    launch = subprocess.Popen([*SPIDERBOT, *words], stdout=sys.stderr)
    try:
        with open_shell("benchmark", Event(), namespace) as shell:
            for request in ("stand", "walk"):
                while not ask(shell, request)[0]:
                    shell.spin_until(lambda: False, 0.5)
            yield shell, launch
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait()
