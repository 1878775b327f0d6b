"""Finding the works that are alike. Each is weighed against a few others, so the cost grows only with the class.

Choosing what to weigh needs the whole class at once, but only its outlines. The weighing is left to workers.
"""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Protocol, TypeVar

from grader.similarity.passages import MARK_LIMIT, Mark
from grader.similarity.scales import Scales, Solutions
from grader.similarity.work import Outline, Work

_MOST_HOLDERS = 12  # of a mark that is followed to the others who have it
_MOST_RIVALS = 5
_SLICES = 16  # Marks are counted a slice at a time, so that those which only one work has never pile up.

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Spread(Protocol):
    """Gives `work(shared, item)` for each of `count` items, in any order, perhaps from other processes."""

    def __call__(
        self, work: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], count: int
    ) -> Iterator[Result]: ...


class Author(NamedTuple):
    id: str
    earlier: str = ""  # the results folder of an earlier class
    group: str = ""


class Case(NamedTuple):
    """Two sides to be weighed. The first author of each stands for it."""

    one: Sequence[Author]  # all have the same code, and are in this class
    other: Sequence[Author] = ()  # empty for the course's solutions


class _Likeness(NamedTuple):
    case: Case
    bits: float
    bits_beyond_solutions: float


class Search:
    def __init__(
        self, outlines: Mapping[Author, Outline], load: Callable[[Author], bytes], solutions: Solutions
    ) -> None:
        """`load` gives an author's packed work."""
        self._outlines, self._load = outlines, load
        # Copies must not make each other look common, so those with the same code are counted as one.
        self._twins: dict[Mark, list[Author]] = defaultdict(list)
        for author, outline in outlines.items():
            self._twins[outline.code].append(author)
        self._holders = _count_holders([[outlines[a].marks for a in twins] for twins in self._twins.values()])
        self.scales = Scales(self._holders, len(self._twins), len(outlines), solutions)

    def findings(self, spread: Spread) -> list[Case]:
        """The cases of similar work, strongest first."""
        sides = list(self._sides())
        current = [authors for authors in sides if not authors[0].earlier]
        cases = [*_among_twins(current), *self._candidates(sides), *map(Case, current)]
        items = ((case, self.works(case)) for case in cases)
        found = [likeness for likeness in spread(_weigh, self.scales, items, len(cases)) if likeness]
        copied = {author for f in found if not f.case.other for author in f.case.one}
        return [
            f.case
            for f in sorted(found, key=lambda f: (-f.bits, f.case.one, list(f.case.other)))
            # Two copies of the solutions are alike for that reason.
            if not (f.case.other and copied >= {f.case.one[0], f.case.other[0]})
            or f.bits_beyond_solutions >= self.scales.threshold
        ]

    def works(self, case: Case) -> list[bytes]:
        """The packed work of each side but the solutions."""
        return [self._load(side[0]) for side in case if side]

    def _sides(self) -> Iterator[list[Author]]:
        """Those with the same code go together, if they are a group or there is too much of it for chance."""
        for authors in self._twins.values():
            is_team = all(_are_partners(author, authors[0]) for author in authors[1:])
            is_telling = not is_team and self.scales.is_telling(Work.unpack(self._load(authors[0])))
            sides: dict[object, list[Author]] = defaultdict(list)
            for author in authors:
                # Works that agree in every mark would each be listed in the same cases.
                marks = tuple(self._outlines[author].marks) if authors[1:] else ()
                sides[author.earlier, is_telling or author.group or marks].append(author)
            yield from sides.values()

    def _candidates(self, sides: Sequence[list[Author]]) -> list[Case]:
        """For each side in this class, the few that share most with it of what few have."""
        rare = {mark for mark, count in self._holders.items() if count <= _MOST_HOLDERS}
        index: dict[Mark, list[int]] = defaultdict(list)
        for i, authors in enumerate(sides):
            for mark in rare.intersection(self._outlines[authors[0]].marks):
                if len(holders := index[mark]) < _MOST_HOLDERS:
                    holders.append(i)
        pairs, rarity, threshold = set(), self.scales.for_two, self.scales.threshold
        for i, authors in enumerate(sides):
            if authors[0].earlier:
                continue
            shared: dict[int, float] = defaultdict(float)
            for mark in rare.intersection(self._outlines[authors[0]].marks):
                bits = rarity.in_full(mark)
                for j in index[mark]:
                    shared[j] += bits
            rivals = [j for j, bits in shared.items() if bits >= threshold and j != i]
            rivals = [j for j in rivals if not all(_are_partners(a, sides[j][0]) for a in authors)]
            for j in heapq.nlargest(_MOST_RIVALS, sorted(rivals), key=shared.__getitem__):
                pairs.add((j, i) if j < i and not sides[j][0].earlier else (i, j))
        return [Case(sides[i], sides[j]) for i, j in sorted(pairs)]


def _count_holders(twins: Sequence[Sequence[Sequence[Mark]]]) -> dict[Mark, int]:
    """How many sets of twins have each mark, given each twin's in order. What only one author has may be left out."""
    holders = dict.fromkeys(chain.from_iterable(marks for group in twins if group[1:] for marks in group), 1)
    works = [sorted(set(chain(*group))) if group[1:] else group[0] for group in twins]
    for low, high in pairwise(range(0, MARK_LIMIT + 1, MARK_LIMIT // _SLICES)):
        slices = (marks[bisect_left(marks, low) : bisect_left(marks, high)] for marks in works)
        holders.update(item for item in Counter(chain.from_iterable(slices)).items() if item[1] > 1)
    return holders


def _among_twins(sides: Iterable[list[Author]]) -> Iterator[Case]:
    for first, *others in sides:
        if rest := [author for author in others if not _are_partners(author, first)]:
            yield Case([first, *(author for author in others if _are_partners(author, first))], rest)


def _weigh(scales: Scales, item: tuple[Case, list[bytes]]) -> _Likeness | None:
    case, works = item
    weight = scales.weigh(*map(Work.unpack, works))
    if weight.bits < (scales.threshold if case.other else scales.threshold_for_solutions):
        return None
    theirs = scales.solutions.with_alternatives.marks
    beyond = [match.bits for match in weight.matches if not match.lines | match.comments <= theirs]
    return _Likeness(case, weight.bits, sum(beyond))


def _are_partners(one: Author, other: Author) -> bool:
    return bool(one.group) and (one.group, one.earlier) == (other.group, other.earlier)
