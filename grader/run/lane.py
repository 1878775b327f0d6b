"""Using a spare core for one student's modules, which are independent of each other."""

import os
import pickle
import signal
import socket
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import NoReturn, TypeVar

from grader.run.launch import CAN_FORK, Launcher, core_count

Result = TypeVar("Result")


@contextmanager
def second_lane(
    launcher: Launcher, modules: Sequence[str], work: Callable[[Launcher, str], Result]
) -> Iterator[Callable[[str], Result | None]]:
    """Have a copy of this process `work` on the modules from the last back, while the caller begins with the first.

    Gives a function to ask for a module's result. On None, the module is the caller's to do: the copy has
    not got to it, or has failed. The caller's other threads, if it has any, must hold no locks.
    """
    if not (CAN_FORK and core_count() > 1 and len(modules) > 1):
        yield lambda module: None
        return
    with ExitStack() as stack:
        twin = stack.enter_context(launcher.twin())
        claims = {module: _claim(stack) for module in modules[1:]}

        def work_backwards() -> dict[str, Result]:
            with twin:
                return {module: work(twin, module) for module in reversed(claims) if claims[module]()}

        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            # Python warns of any other thread, but a worker's only waits for its alarm.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                copy = os.fork()
            if copy == 0:
                ours.close()
                _deliver(theirs, work_backwards)
            stack.callback(os.waitpid, copy, 0)
            stack.callback(os.kill, copy, signal.SIGKILL)
        stack.enter_context(ours)

        @cache
        def delivered() -> dict[str, Result]:
            with suppress(EOFError, pickle.UnpicklingError), ours.makefile("rb") as stream:
                return dict(pickle.load(stream))
            return {}

        yield lambda module: None if module not in claims or claims[module]() else delivered().get(module)


def _claim(stack: ExitStack) -> Callable[[], bool]:
    """A function that is true in whichever process calls it first."""
    token, writing = os.pipe()
    stack.callback(os.close, token)
    os.write(writing, b".")
    os.close(writing)
    return cache(lambda: bool(os.read(token, 1)))


def _deliver(parent: socket.socket, results: Callable[[], object]) -> NoReturn:
    """The copy's life. It ends with its parent, and its servers then end the student's code."""

    def end_with_parent() -> None:
        with suppress(OSError):
            parent.recv(1)
        os._exit(1)

    try:
        threading.Thread(target=end_with_parent, daemon=True).start()
        parent.sendall(pickle.dumps(results()))
    finally:
        os._exit(0)
