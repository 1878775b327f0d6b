"""Drawing a course's figures from a student's functions.

The figure is drawn here, while each call that it makes runs in a child process, under the limits of grading.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from grader.checks import Call, Wrong
from grader.course import Course, Exercise
from grader.errors import MachineError, UserError
from grader.feedback import Location
from grader.i18n import _
from grader.judge.messages import explain_stop
from grader.judge.plan import make_request
from grader.judge.trial import Raised, read_outcomes
from grader.run.execute import drain
from grader.run.launch import Launcher
from grader.run.remote import ChildRunner
from grader.run.runner import Place, Runner, Stopped, Unloadable, readings
from grader.run.wire import Decoder
from grader.student.console import Console
from grader.submission import Source
from grader.text import excerpt

DPI = 110


class Drawing(NamedTuple):
    """A figure as a PNG, or else a remark on why there is none."""

    name: str
    image: bytes = b""
    remark: str = ""
    failed: bool = False  # whether the student's code went wrong, rather than not being written yet


def plot(course: Course, sources: Mapping[str, Source], names: Sequence[str], folder: Path) -> bool:
    """Save the figures that are ready, with a line on each. False if the student's code spoiled one."""
    sound, console = True, Console.detect()
    with Launcher(course, "none") as launcher, ChildRunner(launcher, course, sources) as runner:
        for drawing in drawings(course, runner, names):
            if drawing.image:
                folder.mkdir(parents=True, exist_ok=True)
                path = folder / f"{drawing.name}.png"
                path.write_bytes(drawing.image)
                console.show([_("{figure}: saved as {path}", figure=drawing.name, path=path)])
            else:
                console.show(console.wrap(drawing.remark) if drawing.failed else [drawing.remark])
            sound = sound and not drawing.failed
    return sound


def drawings(course: Course, runner: Runner, names: Sequence[str]) -> Iterator[Drawing]:
    """The figures that these names select, or all if there are no names."""
    for name, (draw, needs) in _choose(course, names).items():
        answers = _Answers(course, runner)
        try:
            if waiting := ", ".join(exercise.name for exercise in needs if not answers.is_started(exercise)):
                yield Drawing(
                    name, remark=_("{figure}: waiting for {exercises}.", figure=name, exercises=waiting)
                )
            else:
                functions = {course.unique_name(need.id): partial(answers.call, need) for need in needs}
                yield Drawing(name, _render(draw, functions))
        except MachineError:
            raise
        except Exception as error:
            yield Drawing(name, remark=answers.explain(name, error), failed=True)


def _choose(course: Course, names: Sequence[str]) -> dict[str, tuple[Callable[..., Any], list[Exercise]]]:
    """The figures that these names select, each with the exercises that it needs."""
    if not (figures := course.figures()):
        raise UserError(_("This course has no figures."))
    aliases = {
        name: {name, *(alias for need in needs for alias in (need.id, need.name, need.module))}
        for name, (_draw, needs) in figures.items()
    }
    for name in names:
        if not any(name in known for known in aliases.values()):
            raise UserError(
                _(
                    "There is no figure for {name}. Choose from {figures}.",
                    name=name,
                    figures=", ".join(figures),
                )
            )
    return {name: figures[name] for name in figures if not names or aliases[name].intersection(names)}


def _render(draw: Callable[..., Any], functions: Mapping[str, Callable[..., Any]]) -> bytes:
    image = BytesIO()
    # Wrong values may overflow or fall off a logarithmic axis. The picture shows that well enough.
    with warnings.catch_warnings(action="ignore"):
        draw(**functions).savefig(image, format="png", dpi=DPI, metadata={"Software": None})
    return image.getvalue()


class _Answers:
    """Makes one figure's calls, and remembers the last so that a failure can name it."""

    def __init__(self, course: Course, runner: Runner) -> None:
        self._course, self._runner = course, runner
        self._calls = 0
        self._exercise: Exercise | None = None
        self._place: Place | None = None

    def is_started(self, exercise: Exercise) -> bool:
        return any(self._find(reading, exercise) for reading in readings(self._runner, exercise.id))

    def call(self, exercise: Exercise, *arguments: Any) -> Any:
        """Call the student's function. If it raises, the rescues are tried, as in grading."""
        self._exercise = exercise
        self._calls += 1
        call = Call(**{str(index): value for index, value in enumerate(arguments)}).through(drain)
        failures = []
        for reading in readings(self._runner, exercise.id):
            if self._find(reading, exercise):
                decoder = Decoder(reading.run(exercise.id, make_request(self._calls, [call])).body, {})
                outcome = next(read_outcomes(self._course, decoder))
                if not isinstance(outcome, Raised):
                    return outcome.value
                failures.append(outcome)
        self._place = failures[0].place
        raise failures[0].wrong

    @staticmethod
    def _find(reading: Runner, exercise: Exercise) -> bool:
        try:
            return reading.find(exercise.id).started
        except Unloadable:
            return False

    def explain(self, figure: str, error: Exception) -> str:
        place = self._place
        if isinstance(error, Stopped):
            place, cause = error.place, explain_stop(error).cause
        elif isinstance(error, Wrong):
            cause = error.cause
        else:
            cause = _("The result cannot be drawn ({error}).", error=f"{type(error).__name__}: {error}")
        cause = " ".join(excerpt(cause).split())
        if place and place.module in self._runner.sources:
            at = Location.of(self._runner.sources[place.module], place.line)
            cause = f"{at.file}, {at.line_name}: {cause}" if at.cell else f"{at.file}:{at.line}: {cause}"
        if self._exercise is None:
            return _("{figure}: not drawn. {cause}", figure=figure, cause=cause)
        return _(
            "{figure}: fix {exercise} first. {cause}",
            figure=figure,
            exercise=self._exercise.name,
            cause=cause,
        )
