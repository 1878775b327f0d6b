"""A limit on the judge's own time, since an answer may be an expression that takes for ever to work out."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

JUDGE_SECONDS = 5.0


class OutOfTime(BaseException):
    """The judge's time ran out. This is no `Exception`, so that no library swallows it."""


def _expire(*args: object) -> None:
    raise OutOfTime


@contextmanager
def deadline() -> Iterator[None]:
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        previous = signal.signal(signal.SIGPROF, _expire)
        signal.setitimer(signal.ITIMER_PROF, JUDGE_SECONDS, 0.5)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, previous)
    else:
        # Without a timer of CPU time, a generous one by the clock.
        interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
        target = ctypes.c_ulong(threading.get_ident())
        timer = threading.Timer(4 * JUDGE_SECONDS, interrupt, (target, ctypes.py_object(OutOfTime)))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
