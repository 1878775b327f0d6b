"""What a learner reads after a check: progress, the one thing to fix, and where to go next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from grader.course import Course
from grader.i18n import _
from grader.lessons import heading_anchor
from grader.results import ExerciseResult
from grader.student.checker import Checker
from grader.student.console import Console
from grader.student.notices import notices
from grader.student.work import shown
from grader.text import columns, pad

_PRINTED_LINES = 8


def next_to_do(
    results: Sequence[ExerciseResult], known: Mapping[str, ExerciseResult], module: str | None = None
) -> ExerciseResult | None:
    """The root of the first failure, or else the first stub. Exercises of `module` come before all others."""
    waiting = [result for result in results if result.status in ("failed", "not started")]
    first = min(waiting, key=lambda r: (r.module != module, r.status != "failed"), default=None)
    return first and _root(first, known)


def progress(console: Console, course: Course, results: Sequence[ExerciseResult]) -> Iterator[str]:
    modules = {module: [r for r in results if r.module == module] for module in course.modules}
    modules = {module: own for module, own in modules.items() if own}
    name_width, most = max(map(columns, modules)), max(map(len, modules.values()))
    for module, own in modules.items():
        marks = "".join(console.mark(result.status) for result in own) + " " * (most - len(own))
        earned, possible = _points(own)
        tally = f"{earned:>5g} / {possible:g}" if possible else "    " + _("optional")
        yield f"  {pad(module, name_width)}  {marks} {tally}"
    yield ""
    earned, possible = _points(results)
    if len(results) == len(course.exercises):
        total = _("Points so far: {earned:g} of {possible:g}.", earned=earned, possible=possible)
    else:
        total = _(
            "Points in the exercises just checked: {earned:g} of {possible:g}.",
            earned=earned,
            possible=possible,
        )
    yield console.paint(total, "bold")
    if waiting := [result for result in results if result.score is None and result.max_score]:
        line = _(
            "{points:g} more can be decided only in grading: {names}.",
            points=_points(waiting)[1],
            names=names(waiting),
        )
        yield from console.wrap(line)
    for notice in notices(course, results):
        yield from (console.paint(line, "yellow") for line in console.wrap(notice))


def lesson_for(course: Course, exercise: str, console: Console | None = None) -> str | None:
    """Where to read for this exercise, as a link."""
    lesson, section = _lesson_page(course, exercise.partition(".")[0]), course.sections.get(exercise, "")
    if not lesson.exists():
        return None
    link = (console or Console.detect()).link(
        shown(lesson), f"{lesson.as_uri()}#{quote(heading_anchor(section))}"
    )
    return _('{file}, "{section}"', file=link, section=section) if section else link


def _lesson_page(course: Course, module: str) -> Path:
    """A handout has its lessons as pages. A checkout has only their Markdown."""
    page = course.lesson(module).with_suffix(".html")
    return page if page.exists() else course.lesson(module)


def names(results: Sequence[ExerciseResult]) -> str:
    return ", ".join(result.name for result in results)


@dataclass(frozen=True)
class Summary:
    console: Console
    checker: Checker
    results: Sequence[ExerciseResult]  # those that were asked for

    def lines(
        self, *, module: str | None = None, failures: Literal["next", "listed", "all"]
    ) -> Iterator[str]:
        """`module` is the one that the student is working on. Remarks on the others are left out."""
        yield from progress(self.console, self.checker.course, self.results)
        yield from self._remarks([r for r in self.results if module in (None, r.module)])
        target = next_to_do(self.results, self.checker.results, module)
        others = [result for result in self.results if result.status == "failed" and result is not target]
        explained = {
            result.id: result for result in (target, *(others if failures == "all" else ())) if result
        }
        for exercise in self.checker.course.exercises:
            if (result := explained.get(exercise.id)) and result.status == "failed":
                yield from self._failure(result)
        yield ""
        if target is None:
            yield from self.console.wrap(self._finished())
            return
        if failures == "listed":
            yield from self._other_failures(target, others)
        yield from self._directions(target)

    def _remarks(self, results: Sequence[ExerciseResult]) -> Iterator[str]:
        """Provisional passes, tips, undecided answers, missing functions and unreadable lines."""
        groups: dict[str, list[ExerciseResult]] = {}
        for result in results:
            if result.status == "not started" and not result.line:
                remark = _("Not found in {file}. Was a name changed?", file=self._place(result))
                groups.setdefault(remark, []).append(result)
            elif result.feedback and result.status != "failed":
                groups.setdefault(result.feedback.text(), []).append(result)
        for remark, group in groups.items():
            first, *rest = self.console.wrap(f"{names(group)}\n{remark}", "  ")
            yield from ("", self.console.mark(group[0].status) + first[1:], *rest)

    def _failure(self, result: ExerciseResult) -> Iterator[str]:
        title = ": ".join(filter(None, [result.name, self._label(result)]))
        place = self._place(result)
        title = pad(f"{title}  ", self.console.width - columns(place) - 3)
        yield ""
        yield f"{self.console.mark('failed')} {self.console.paint(title, 'bold')}{place}"
        feedback = replace(result.feedback, lesson=_lesson_page(self.checker.course, result.module).name)
        yield from self.console.wrap(feedback.text(), "  ")
        if printed := result.output.splitlines():
            yield "  " + _("It printed:")
            yield from (f"      {line[:200]}" for line in printed[:_PRINTED_LINES])
            if len(printed) > _PRINTED_LINES:
                yield "  " + _("`pytest -s` shows more.")

    def _label(self, result: ExerciseResult) -> str:
        """The mistake's name in the student's language. If it has no translation, the check that failed."""
        name = result.mistake or ""
        if result.feedback.raised:
            return _("raises {error}", error=result.feedback.raised)
        if _(name) != name or self.checker.course.language == "en":
            return _(name)
        failed = [check["title"] for check in result.checks if check["status"] == "failed"]
        return _('fails "{check}"', check=failed[0]) if failed else name

    def _other_failures(self, target: ExerciseResult, others: Sequence[ExerciseResult]) -> Iterator[str]:
        blocked = [result for result in others if _root(result, self.checker.results) is target]
        if blocked:
            yield from self.console.wrap(
                _(
                    "These use {name}, and may pass once it does: {names}.",
                    name=names([target]),
                    names=names(blocked),
                )
            )
        if rest := [result for result in others if result not in blocked]:
            yield from self.console.wrap(
                _("To fix later (`pytest -v` shows why): {names}.", names=names(rest))
            )

    def _directions(self, target: ExerciseResult) -> Iterator[str]:
        course, name, place = self.checker.course, names([target]), self._place(target)
        if target.status == "failed":
            yield self.console.paint(_("Next: fix {name}, at {place}", name=name, place=place), "bold")
        else:
            yield self.console.paint(_("Next: write {name}, at {place}", name=name, place=place), "bold")
        if lesson := lesson_for(course, target.id, self.console):
            yield "  " + _("Lesson: {lesson}", lesson=lesson)
        yield "  " + _("Hint: grader hint {name}", name=course.short_id(target.id))

    def _finished(self) -> str:
        if len(self.results) < len(self.checker.course.exercises):
            return _("Nothing here is left to fix. `pytest` alone checks the whole course.")
        return _("Nothing is left to fix. Well done! `grader submit` packs your work to hand in.")

    def _place(self, result: ExerciseResult) -> str:
        path = shown(self.checker.course.public / f"{result.module}.py")
        return f"{path}:{result.line}" if result.line else path


def _points(results: Sequence[ExerciseResult]) -> tuple[float, float]:
    return round(sum(r.score or 0 for r in results), 2), round(sum(r.max_score for r in results), 2)


def _root(result: ExerciseResult, known: Mapping[str, ExerciseResult]) -> ExerciseResult:
    """`fix_first` always names an exercise that was judged earlier, so this ends."""
    return _root(known[result.fix_first], known) if result.fix_first else result
