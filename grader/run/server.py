"""The process that children come from. It starts fresh, so its memory has never held a secret.

As a fork server it imports the libraries once, and forks a child whenever it is asked. Where there is no fork,
it is itself the child.
"""

import gc
import json
import os
import shutil
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.run.child import serve
from grader.run.guard import Guard
from grader.run.libraries import import_in_full, warm_up


def main(settings: dict[str, Any]) -> None:
    """`settings` are those that `launch.Launcher` writes."""
    requests, replies = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(null, descriptor)
    os.close(null)
    scratch = Path(settings["scratch"])
    warm_up(Path(settings["public"]), settings["support"])
    # The process started with the collector off, which saves a quarter of the time to import the libraries.
    gc.freeze()
    gc.enable()
    if settings["fork"]:
        os.close(replies)
        _fork_on_request(socket.socket(fileno=requests), settings)
        # Only a grader that was killed hangs up like this, and it cannot tidy up itself.
        shutil.rmtree(scratch.parent, ignore_errors=True)
    else:
        import_in_full(settings["preload"])
        serve(requests, replies, scratch, Guard(scratch), None)


def _fork_on_request(control: socket.socket, settings: dict[str, Any]) -> None:
    """Answer requests until the grader hangs up, and then end every child that is left.

    A branch is a copy of this server with more libraries. Loading them here would let one student's imports
    change what the next one's code finds.
    """
    scratch, children = Path(settings["scratch"]), set[int]()
    confine, guard = _prepare_confinement(settings), Guard(scratch)
    gc.freeze()
    with suppress(ConnectionError):
        while (received := socket.recv_fds(control, 4096, 2))[0]:
            request, descriptors = json.loads(received[0]), received[1]
            answer = None  # Nobody waits for a branch until a child is needed from it.
            match request:
                case ["end", pid]:
                    children.remove(pid)
                    answer = _end(pid)
                case ["start"]:
                    if (answer := os.fork()) == 0:
                        control.close()
                        os.setsid()
                        serve(descriptors[0], descriptors[1], scratch, guard, confine)
                    children.add(answer)
                case ["branch", libraries]:
                    if os.fork() == 0:
                        control.close()
                        gc.disable()
                        import_in_full(libraries)
                        gc.freeze()
                        gc.enable()
                        _fork_on_request(socket.socket(fileno=descriptors[0]), settings)
                        os._exit(0)
            for descriptor in descriptors:
                os.close(descriptor)
            if answer is not None:
                control.send(str(answer).encode())
    for pid in children:
        _end(pid)


def _end(child: int) -> int:
    """Kill a child and its process group, and give its exit code."""
    os.kill(child, signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _prepare_confinement(settings: dict[str, Any]) -> Callable[[], None] | None:
    if settings["isolation"] == "none":
        return None
    from grader.run.confine import Landlocked, Unprivileged

    if settings["isolation"] == "user":
        return Unprivileged(Path(settings["scratch"])).enter
    return Landlocked(Path(settings["scratch"]), map(Path, settings["secrets"])).enter
