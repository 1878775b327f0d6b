"""Checking again on every save, in a process that stays warm."""

import time
from contextlib import suppress
from typing import NoReturn

from grader.course import Course
from grader.i18n import _
from grader.run.launch import Launcher
from grader.student.checker import Checker
from grader.student.console import Console, is_terminal
from grader.student.summary import Summary
from grader.student.work import read_work
from grader.submission import Source

_POLL_SECONDS = 0.03
_CLEAR = "\x1b[H\x1b[2J"


def watch(course: Course) -> NoReturn:
    checker, clears = Checker(course), is_terminal()
    with Launcher(course, "none") as launcher:
        Console.detect().show([_("Checking...")])
        sources, module = read_work(course), None
        while True:
            results = checker.check_all(launcher, sources, again_soon=True)
            console = Console.detect()
            lines = list(Summary(console, checker, results).lines(module=module, failures="next"))
            footer = console.paint(_("Save a file to check it again. Ctrl+C stops."), "dim")
            console.show([_CLEAR if clears else "", *lines, "", footer])
            before, sources = sources, _wait_for_change(course, sources)
            module = next((name for name in course.modules if sources.get(name) != before.get(name)), module)


def _wait_for_change(course: Course, checked: dict[str, Source]) -> dict[str, Source]:
    """Editors save in steps, and may remove or empty the file on the way, so a change must stand for a moment."""
    previous = checked
    while True:
        stamps = _stamps(course)
        with suppress(OSError):
            current = read_work(course)
            if current != checked and current == previous:
                return current
            previous = current
        time.sleep(_POLL_SECONDS)
        # Reading is the costly part. A clock may be too coarse to show a save, so read once a second anyway.
        patience = time.monotonic() + 1
        while previous == checked and _stamps(course) == stamps and time.monotonic() < patience:
            time.sleep(_POLL_SECONDS)


def _stamps(course: Course) -> list[int]:
    with suppress(OSError):
        return [path.stat().st_mtime_ns for path in course.public.glob("*.py")]
    return []
