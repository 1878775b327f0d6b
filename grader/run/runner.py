"""A student's functions as the judge sees them: requests go in, and untrusted replies come out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from grader.run.job import Job, Reading
from grader.run.wire import Decoder, Garbled
from grader.submission import Source
from grader.text import excerpt

MAX_READINGS = 10
_MAX_LINE = 10**7


@dataclass(frozen=True)
class Place:
    module: str
    line: int
    text: str

    @classmethod
    def parse(cls, data: Any) -> Self | None:
        match data:
            case [str(module), int(line), str(text)] if 0 <= line < _MAX_LINE:
                return cls(excerpt(module, 60), line, excerpt(text, 200))
        return None


@dataclass(frozen=True)
class Found:
    """What a submission has for one exercise."""

    started: bool
    line: int = 0  # 0 when the function is not there
    calls: tuple[str, ...] = ()  # ids of the exercises that it uses
    stray_error: int = 0  # the line of a syntax error just below it


@dataclass(frozen=True)
class Reply:
    body: bytes
    output: str = ""


class Stopped(Exception):
    """The student's code reached a limit ("time", "memory", "output", "disk", "size"), "crashed" or "garbled"."""

    def __init__(self, reason: str, place: Place | None = None, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.place, self.detail = reason, place, detail


class Unloadable(Exception):
    """A module's top-level statements together are past the limits, so nothing is known of its functions."""


class Runner(Protocol):
    sources: Mapping[str, Source]
    reading: Reading

    def find(self, exercise: str) -> Found: ...

    def run(self, exercise: str, request: bytes) -> Reply: ...

    def rescues(self, exercise: str) -> Sequence["Runner"]:
        """Runners for the further readings that could change this exercise's result."""


def readings(runner: Runner, exercise: str) -> Iterator[Runner]:
    """The runner itself, and then its rescues and theirs, each looked for only when it is wanted."""
    found = [runner]
    for current in found:
        yield current
        if current.reading.quiet:
            continue  # Nothing follows from it, and asking would cost a child.
        known = {other.reading for other in found}
        found += [other for other in current.rescues(exercise) if other.reading not in known]
        del found[MAX_READINGS:]


def parse_found(job: Job, described: Any) -> dict[str, Found]:
    found = {}
    for id, entry in zip(job.own_exercises, described, strict=False):
        match entry:
            case [bool(started), int(line), list(calls), int(stray)] if (
                0 <= line < _MAX_LINE and 0 <= stray < _MAX_LINE
            ):
                found[id] = Found(
                    started, line, tuple(c for c in job.exercises if c in calls) if calls else (), stray
                )
    if len(found) < len(job.own_exercises):
        raise Garbled
    return found


def raise_if_stopped(body: bytes) -> None:
    if body.startswith(b'["stopped"', 4):
        match Decoder(body, {}).message:
            case [_, "time" | "memory" | "output" | "size" | "disk" as reason, place]:
                raise Stopped(reason, Place.parse(place))
        raise Garbled
