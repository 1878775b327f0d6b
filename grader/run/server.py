"""The processes that children come from. The first starts afresh, so their memory has never held a secret.

With fork, that one is the trunk: it imports the libraries once for a whole run. A branch is a copy of it with a
further library, since loading that in the trunk would let one student's imports change what the next one's code
finds. A server is a copy of either that forks children for one scratch folder.

Where there is no fork, the first process is itself the child.
"""

import gc
import json
import os
import shutil
import signal
import socket
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from grader.run.child import serve
from grader.run.guard import Guard
from grader.run.libraries import import_in_full, warm_up
from grader.run.starters import tell

# Given a scratch folder, it prepares the function that confines a child to that folder.
_Confiner = Callable[[Path], Callable[[], None] | None]


def main(settings: dict[str, Any]) -> None:
    """`settings` are those that `launch.Launcher` writes."""
    requests, replies = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(null, descriptor)
    os.close(null)
    scratch = Path(settings["scratch"])
    warm_up(Path(settings["public"]), settings["support"])
    if settings["fork"]:
        os.close(replies)
        _branch_on_request(socket.socket(fileno=requests), _confiner(settings))
        _tidy_up(scratch)
    else:
        import_in_full(settings["preload"])
        _start_collecting()
        serve(requests, replies, scratch, Guard(scratch), None)


def _branch_on_request(control: socket.socket, confiner: _Confiner) -> None:
    """Each request is for a server, and names the libraries that it needs beyond this process's."""
    branches: dict[str, socket.socket] = {}

    def in_a_copy(work: Callable[[], None]) -> None:
        if os.fork() == 0:
            try:
                # With one of these, a child could ask for a server.
                for way in (control, *branches.values()):
                    way.close()
                work()
            except BaseException:
                traceback.print_exc()
            os._exit(0)

    def branch(library: str, requests: socket.socket, client: int) -> None:
        os.close(client)
        import_in_full([library])
        _branch_on_request(requests, confiner)

    for (libraries, scratch), (client,) in _requests(control):
        with suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
        if not libraries:
            in_a_copy(partial(_fork_on_request, client, Path(scratch), confiner))
            continue
        first, *rest = libraries
        # A branch that has died is replaced. If the new one dies too, the client is hung up on, and asks again.
        for _attempt in range(2):
            if first not in branches:
                branches[first], theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                with theirs:
                    in_a_copy(partial(branch, first, theirs, client))
            try:
                tell(branches[first], [rest, scratch], client)
                break
            except OSError:
                branches.pop(first).close()


def _fork_on_request(client: int, scratch: Path, confiner: _Confiner) -> None:
    """Be a server until the client hangs up, and then end every child that is left."""
    control, children = socket.socket(fileno=client), set[int]()
    # It must outlive the trunk, which is killed, to end its children.
    os.setsid()
    os.chdir(scratch.parent)
    os.environ["TMPDIR"], tempfile.tempdir = str(scratch), None
    confine, guard = confiner(scratch), Guard(scratch)
    _start_collecting()
    with suppress(ConnectionError):
        for request, descriptors in _requests(control):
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
            control.send(str(answer).encode())
    for pid in children:
        _end(pid)
    _tidy_up(scratch)


def _requests(control: socket.socket) -> Iterator[tuple[Any, list[int]]]:
    """Each request with the descriptors that came along, which stay open until the next is asked for."""
    while (received := socket.recv_fds(control, 2**14, 2))[0]:
        yield json.loads(received[0]), received[1]
        for descriptor in received[1]:
            os.close(descriptor)


def _start_collecting() -> None:
    """The process started with the garbage collector off, which saves a quarter of the time to import the libraries."""
    gc.freeze()
    gc.enable()


def _tidy_up(scratch: Path) -> None:
    """A grader that was killed cannot do this itself."""
    shutil.rmtree(scratch.parent, ignore_errors=True)


def _end(child: int) -> int:
    """Kill a child and its process group, and give its exit code."""
    os.kill(child, signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _confiner(settings: dict[str, Any]) -> _Confiner:
    if settings["isolation"] == "none":
        return lambda scratch: None
    from grader.run.confine import Landlocked, Unprivileged

    if settings["isolation"] == "user":
        return lambda scratch: Unprivileged(scratch).enter
    return lambda scratch: Landlocked(scratch, map(Path, settings["secrets"])).enter
