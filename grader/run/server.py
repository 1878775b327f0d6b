"""The process that runs student code. It starts fresh, so its memory has never held a secret.

As a fork server it imports the libraries once and forks a child for each student. Where there is no fork, it
is itself the child.
"""

import gc
import importlib
import json
import os
import pdb
import pickle
import random
import shutil
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from grader.course import mount
from grader.run.execute import (
    Executor,
    Output,
    looping_place,
    remember_shared_settings,
    seed_globals,
    stopped,
)
from grader.run.limits import limit_resources
from grader.run.loader import PACKAGE, Job, Workspace
from grader.run.wire import Encoder, frame, read_frame


def main(settings: dict[str, Any]) -> None:
    """`settings` are those that `launch.Launcher` writes."""
    requests, replies = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(null, descriptor)
    os.close(null)
    _warm_up(Path(settings["public"]), settings["support"])
    if settings["fork"]:
        os.close(replies)
        with suppress(ConnectionError):
            _fork_children(socket.socket(fileno=requests), settings)
        # Only a grader that was killed hangs up like this, and it cannot tidy up itself.
        shutil.rmtree(Path(settings["scratch"]).parent, ignore_errors=True)
    else:
        _import_libraries(settings["preload"])
        _serve(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"), settings["scratch"], None)


def _warm_up(public: Path, support: list[str]) -> None:
    """Do once what every child would otherwise do for itself."""
    import numpy as np
    import sympy as sp

    package = mount(public)
    for name in support:
        importlib.import_module(f"{PACKAGE}.{name}")
    package.__path__ = []
    for name in ("dataclasses", "numpy.typing", "statistics"):
        importlib.import_module(name)
    np.random.default_rng().choice(np.ones(3), 2, replace=False).mean()
    n = sp.Symbol("n", integer=True, positive=True)
    sp.Sum(sp.IndexedBase("a")[n] - sp.log(n + 1) / sp.sqrt(n) / 2, (n, 1, 2))
    sp.Interval.Lopen(0, sp.pi / 2)
    warnings.simplefilter("ignore")
    # Recursion is a fair way to write a loop.
    sys.setrecursionlimit(10_000)
    # A breakpoint costs no points. At home, pytest stops there in a call of its own.
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None
    _pin_entropy()


def _pin_entropy() -> None:
    """Make unseeded generators, such as a new `default_rng()`, repeat from one grading to the next."""
    seed = random.Random.seed
    os.urandom = random._urandom = random.randbytes  # type: ignore[attr-defined]
    random.Random.seed = lambda self, a=None, version=2: seed(  # type: ignore[method-assign]
        self, random.getrandbits(128) if a is None else a, version
    )


def _import_libraries(names: list[str]) -> None:
    for name in names:
        importlib.import_module(name)
    if "numpy" in names:
        exec("from numpy import *", {})
    if "sympy" in names:
        import sympy as sp

        n = sp.Symbol("n", positive=True)
        sp.solveset(sp.simplify(n / (n + 1)) > sp.limit(sp.log(n) / n, n, sp.oo), n, sp.Reals)
    if "matplotlib" in names:
        import matplotlib.pyplot as plt
        from matplotlib.figure import Figure

        plt.contour([[0, 1], [1, 2]])
        plt.legend(["warm"])
        plt.close("all")
        # Nobody sees these figures, so drawing them must neither wait nor use up the student's time.
        plt.show = lambda *args, **kwargs: plt.close("all")
        for owner, methods in (
            (plt, ["pause", "draw", "savefig", "waitforbuttonpress"]),
            (Figure, ["savefig", "tight_layout", "show"]),
        ):
            for name in methods:
                setattr(owner, name, lambda *args, **kwargs: None)
        importlib.import_module("pylab")


def _fork_children(control: socket.socket, settings: dict[str, Any]) -> None:
    """For each request: fork, send the child's id, wait for the word, then end it and send how it ended."""
    loaded: set[str] | None = None
    enter = None
    while True:
        request, descriptors, *_ = socket.recv_fds(control, 4096, 2)
        if not request:
            return
        libraries = json.loads(request)
        if loaded is None or not loaded.issuperset(libraries):
            _import_libraries([name for name in libraries if name not in (loaded or ())])
            loaded = {*(loaded or ()), *libraries}
            enter = _prepare_confinement(settings)
            gc.freeze()
        child = os.fork()
        if child == 0:
            control.close()
            os.setsid()
            _serve(
                os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb"), settings["scratch"], enter
            )
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            control.send(str(child).encode())
            control.recv(1)
        finally:
            os.kill(child, signal.SIGKILL)
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        control.send(str(status).encode())


def _prepare_confinement(settings: dict[str, Any]) -> Callable[[], None] | None:
    if settings["isolation"] == "none":
        return None
    from grader.run.confine import Landlocked, Unprivileged

    if settings["isolation"] == "user":
        return Unprivileged(Path(settings["scratch"])).enter
    return Landlocked(Path(settings["scratch"]), map(Path, settings["secrets"])).enter


def _forget_other_packages() -> None:
    """The course's libraries are loaded by now. Any that they would use if present must look absent, not unreadable."""
    sys.path[:] = [
        p for p in sys.path if Path(p).name in ("lib-dynload", "DLLs") or Path(p, "os.py").exists()
    ]


def _serve(
    requests: IO[bytes], replies: IO[bytes], scratch: str, enter: Callable[[], None] | None
) -> NoReturn:
    """A child's life. Every reply is two frames: the message, and what was printed."""
    output = Output()

    def send(message: bytes) -> None:
        replies.write(frame(message) + frame(bytes(output.kept)))
        replies.flush()

    try:
        os.chdir(scratch)
        _forget_other_packages()
        limit_resources()
        if enter:
            enter()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    try:
        os.dup2(1, 2)
        send(Encoder().pack(["ready"]))
        job: Job = pickle.loads(read_frame(requests, float("inf")))
        modules = [f"{PACKAGE}.{name}" for name in job.sources]

        def say_where(number: int, running: Any) -> None:
            try:
                send(stopped("time", looping_place(running, job.sources)))
            finally:
                os._exit(1)

        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, say_where)
        seed_globals(0)
        with output.capturing():
            workspace = Workspace(job, lambda *place: send(Encoder().pack(["running", *place])), output.print)
        send(Encoder().pack(["loaded", [workspace.describe(id) for id in job.exercises]]))
        executor = Executor(modules, output, workspace.explain)
        # A thread left running would eat the next exercise's time, so that one gets a new child.
        threads = threading.active_count()
        restore, previous = remember_shared_settings(), b""
        while threading.active_count() <= threads:
            exercise, request = read_frame(requests, float("inf")).split(b"\n", 1)
            if exercise != previous:
                restore()
                previous = exercise
            with output.capturing():
                reply = executor.answer(workspace.function(exercise.decode()), *pickle.loads(request))
            send(reply)
    finally:
        os._exit(1)
