"""Graded hints, one more at each asking."""

import difflib
from collections.abc import Callable, Sequence
from contextlib import suppress

from grader.course import CACHE, Course, Exercise
from grader.errors import UserError
from grader.feedback import Feedback
from grader.i18n import _
from grader.judge.declared import hints_for
from grader.judge.repair import find_repair
from grader.run.launch import Launcher
from grader.run.remote import ChildRunner
from grader.student.checker import Checker
from grader.student.console import Console
from grader.student.summary import lesson_for, next_to_do
from grader.student.work import read_work


def hint(course: Course, name: str | None, level: int | None) -> None:
    console = Console.detect()
    if level is not None and level < 1:
        raise UserError(_("The level counts from 1."))
    exercise = _named(course, name) if name else _next_exercise(course)
    if exercise is None:
        console.show([_("Nothing is left to fix. For the hints of one exercise, add its name.")])
        return
    hints = hints_for(course, exercise)
    level = level or _count_asking(course, exercise)
    lines = hint_lines(console, exercise, hints, level, lambda: _find_repair(course, exercise))
    if level < len(hints):
        lines.append(
            _("For a stronger hint, ask again: grader hint {name}", name=course.short_id(exercise.id))
        )
    else:
        lines.append(_("That was the last hint.") if hints else _("This exercise has no hints."))
        if lesson := lesson_for(course, exercise.id):
            lines.append(_("Lesson: {lesson}", lesson=lesson))
    console.show(lines)


def hint_lines(
    console: Console, exercise: Exercise, hints: Sequence[str], level: int, search: Callable[[], Feedback]
) -> list[str]:
    """The first `level` hints, and then the line that `search` finds."""
    lines = [console.paint(exercise.name, "bold")]
    for number, text in enumerate(hints[:level], 1):
        lines += [
            "",
            _("Hint {number} of {count}", number=number, count=len(hints)),
            *console.wrap(text, "  "),
        ]
    # A student who asks again has not been helped by the first hint.
    if level > 1 and (repair := search()):
        lines += ["", _("Where to look"), *console.wrap(repair.text(), "  ")]
    lines.append("")
    return lines


def _named(course: Course, name: str) -> Exercise:
    if any(name in (exercise.id, exercise.name) for exercise in course.exercises):
        return course.find(name)
    (nearest,) = difflib.get_close_matches(name, [exercise.name for exercise in course.exercises], 1, 0)
    raise UserError(
        _("There is no exercise named {name}. Did you mean {nearest}?", name=name, nearest=nearest)
    )


def _next_exercise(course: Course) -> Exercise | None:
    checker = Checker(course)
    with Launcher(course, "none") as launcher:
        target = next_to_do(checker.check_all(launcher, read_work(course)), checker.results)
    return course.find(target.id) if target else None


def _find_repair(course: Course, exercise: Exercise) -> Feedback:
    with Launcher(course, "none") as launcher, ChildRunner(launcher, course, read_work(course)) as runner:
        return find_repair(Checker(course).plan(exercise), runner)


def _count_asking(course: Course, exercise: Exercise) -> int:
    """How often the student has now asked about this exercise."""
    log = course.root / CACHE / "hints"
    asked = [exercise.id]
    with suppress(OSError):
        asked += log.read_text("utf-8", "replace").split()
    with suppress(OSError):
        log.parent.mkdir(exist_ok=True)
        log.write_text("\n".join(asked), "utf-8")
    return asked.count(exercise.id)
