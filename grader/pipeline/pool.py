"""Worker processes. Unlike the standard library's pools, this one survives the death of any of them."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Self, TypeVar

from grader.course import Course
from grader.errors import MachineError, UserError
from grader.run.launch import CAN_FORK, close_launchers

ATTEMPTS = 3
_PATIENCE = 10  # seconds for a worker to tidy up

State = TypeVar("State")
Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(eq=False)
class _Worker:
    process: Any
    connection: Connection
    alarm: Connection  # a message here ends it at once
    job: object = None  # the one that it has been told of


class Pool(Generic[State]):
    def __init__(self, course: Course, size: int, start: Callable[[], AbstractContextManager[State]]) -> None:
        """Workers start when there is work. Each activates the course, and enters `start()` to get its state."""
        self._course, self._size, self._start = course, size, start
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        for worker in self._workers:
            with suppress(OSError):
                (worker.alarm if kind else worker.connection).send(None)
        for worker in self._workers:
            worker.process.join(_PATIENCE)
            worker.process.kill()

    def start(self) -> None:
        """Start the workers ahead of their work."""
        while len(self._workers) < self._size:
            self._add_worker()

    def map(
        self,
        work: Callable[[State, Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        lost: Callable[[Item, str], Result] | None = None,
    ) -> Iterator[Result]:
        """The results of `work`, as they come. If an item keeps failing, `lost(item, cause)` stands in for it."""
        job, fresh = (work, shared), ((item, 1) for item in items)
        again: deque[tuple[Item, int]] = deque()
        busy: dict[_Worker, tuple[Item, int]] = {}
        done: list[Result] = []
        while True:
            # Hand out work before passing results on, so that no worker waits for the caller.
            while len(busy) < self._size and (task := again.popleft() if again else next(fresh, None)):
                worker = next((w for w in self._workers if w not in busy), None) or self._add_worker()
                busy[worker] = task
                with suppress(OSError):
                    worker.connection.send((None if worker.job is job else job, task[0]))
                worker.job = job
            yield from done
            done = []
            if not busy:
                return
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                item, attempt = busy.pop(worker)
                try:
                    outcome = worker.connection.recv()
                except (EOFError, OSError):
                    outcome = MachineError("a worker was killed")
                if isinstance(outcome, UserError):
                    raise outcome
                if not isinstance(outcome, MachineError):
                    done.append(outcome)
                    continue
                self._workers.remove(worker)
                worker.connection.close()
                worker.process.join()
                if attempt < ATTEMPTS:
                    again.append((item, attempt + 1))
                elif lost:
                    done.append(lost(item, str(outcome)))
                else:
                    raise outcome

    def _add_worker(self) -> _Worker:
        context: Any = multiprocessing.get_context("fork" if CAN_FORK else "spawn")
        ours, theirs = context.Pipe()
        their_alarm, alarm = context.Pipe(duplex=False)
        process = context.Process(
            target=_work, args=(theirs, their_alarm, self._course, self._start), daemon=True
        )
        process.start()
        theirs.close()
        their_alarm.close()
        self._workers.append(_Worker(process, ours, alarm))
        return self._workers[-1]


class PlainPool(Pool[None]):
    """A pool for work that keeps no state, and so can as well be done by the calling process."""

    def __init__(self, course: Course, size: int, *, worth: int, batch: int = 1) -> None:
        """Workers start only for `worth` items or more, and get `batch` of them in each message."""
        super().__init__(course, size, nullcontext)
        self._worth, self._batch = worth, batch

    def spread(
        self, work: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], count: int
    ) -> Iterator[Result]:
        """The results of `work` for these `count` items, in any order."""
        # A worker, such as one of `grader verify`, can have no workers of its own.
        if count < self._worth or self._size == 1 or multiprocessing.current_process().daemon:
            return (work(shared, item) for item in items)
        rest = iter(items)
        batches = iter(lambda: list(islice(rest, self._batch)), [])
        return chain.from_iterable(self.map(_do_batch, partial(work, shared), batches))


def _do_batch(_state: None, work: Callable[[Item], Result], batch: list[Item]) -> list[Result]:
    return list(map(work, batch))


def _work(
    connection: Connection,
    alarm: Connection,
    course: Course,
    start: Callable[[], AbstractContextManager[Any]],
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_on_alarm, args=(alarm,), daemon=True).start()
    try:
        course.activate()
        with start() as state:
            while message := connection.recv():
                if message[0]:
                    work, shared = message[0]
                connection.send(work(state, shared, message[1]))
    except Exception as error:
        with suppress(OSError):
            known = isinstance(error, UserError | MachineError)
            connection.send(error if known else MachineError(f"{type(error).__name__}: {error}"))


def _exit_on_alarm(alarm: Connection) -> None:
    """End this worker and its students' processes, on an alarm or when the parent dies. A kill would leave those."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([alarm, parent.sentinel])
    try:
        close_launchers()
    finally:
        os._exit(1)
