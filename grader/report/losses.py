"""Where a class lost points: on which exercises, by which mistakes, and who did."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.grades import StudentResult
from grader.results import ExerciseResult
from grader.text import one_line

_NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)", re.ASCII)
_SENTENCE_END = re.compile(r"(?<=[.?!] )|(?<=[。？！])")


class Loss(NamedTuple):
    """One way to fall short on one exercise."""

    exercise: str
    label: str
    is_mistake: bool = False  # whether the label is the name of a mistake that is counted


@dataclass
class Tally:
    """How the class did on one exercise."""

    id: str
    outcomes: Counter[str] = field(default_factory=Counter)
    earned: float = 0.0
    possible: float = 0.0

    @property
    def share(self) -> float:
        return self.earned / self.possible


@dataclass
class MistakeCount:
    """One named mistake, in all the exercises where it was made."""

    name: str
    students: set[int] = field(default_factory=set)
    exercises: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)

    @property
    def explanations(self) -> list[str]:
        """What its makers were told, the commonest first, with […] for each number in which they differ."""
        alike: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for cause, number in self.causes.items():
            sentence = _in_general(cause)
            alike[tuple(_NUMBER.split(sentence)[::2])][sentence] += number
        return [_in_common(group) for group in sorted(alike.values(), key=lambda group: -group.total())]


class Losses:
    """`students` gives, for each loss, the places in the class list of those who had it."""

    def __init__(self, students: Iterable[StudentResult]) -> None:
        self.students: Mapping[Loss, list[int]] = defaultdict(list)
        self.inherited = 0  # failures that come from calling an exercise that has not passed
        self.forgiven = 0  # failures that were given full marks by hand
        self.undecided = 0
        self.ungraded_students = 0
        self._tallies: dict[str, Tally] = {}
        self._mistakes: dict[str, MistakeCount] = {}
        for place, student in enumerate(students):
            self._add(place, student)

    @property
    def hardest(self) -> list[Tally]:
        """The exercises where points were lost, from the smallest share earned."""
        lossy = [tally for tally in self._tallies.values() if tally.earned < tally.possible]
        return sorted(lossy, key=lambda tally: (tally.share, -tally.outcomes["failed"]))

    @property
    def mistakes(self) -> list[MistakeCount]:
        """The named mistakes, starting with the one that most students made."""
        return sorted(self._mistakes.values(), key=lambda m: (-len(m.students), -m.exercises.total(), m.name))

    def _add(self, place: int, student: StudentResult) -> None:
        self.ungraded_students += not student.exercises
        for result in student.exercises:
            if result.score is None:
                self.undecided += 1
                continue
            if result.max_score > 0:
                tally = self._tallies.get(result.id) or self._tallies.setdefault(result.id, Tally(result.id))
                tally.outcomes[outcome(result)] += 1
                tally.earned += min(result.score, result.max_score)
                tally.possible += result.max_score
            if outcome(result) == "passed":
                self.forgiven += result.status == "failed"
            else:
                self.students[self._count(place, result)].append(place)

    def _count(self, place: int, result: ExerciseResult) -> Loss:
        if result.status != "failed":
            return Loss(result.id, "score set by hand" if result.override else "not started")
        if result.fix_first:
            self.inherited += 1
            return Loss(result.id, f"uses {result.fix_first}, which has not passed")
        name = one_line(result.mistake or "unnamed")
        mistake = self._mistakes.get(name) or self._mistakes.setdefault(name, MistakeCount(name))
        mistake.students.add(place)
        mistake.exercises[result.id] += 1
        if result.feedback.cause:
            mistake.causes[result.feedback.cause] += 1
        return Loss(result.id, name, is_mistake=True)


def outcome(result: ExerciseResult) -> str:
    """The exercise's status, unless the instructor has scored it: then it has passed if it has full marks."""
    if result.override is None or result.score is None:
        return result.status
    return "passed" if result.score >= result.max_score else "failed"


def _in_general(cause: str) -> str:
    """Its first line, without later sentences that have several numbers: they work through one case."""
    first, *rest = _SENTENCE_END.split(one_line(cause.partition("\n")[0], 400))
    return "".join([first, *(sentence for sentence in rest if len(_NUMBER.findall(sentence)) < 2)]).strip()


def _in_common(sentences: Iterable[str]) -> str:
    """One sentence for several that differ only in numbers, with […] for each number that varies."""
    versions = zip(*map(_NUMBER.split, sentences), strict=True)
    return "".join(parts[0] if len(set(parts)) == 1 else "[…]" for parts in versions)
