"""Finding the works that are alike. Each is weighed against a few others, so the cost grows only with the class."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.similarity.passages import Mark
from grader.similarity.weighing import Match, Rarity, Work, weigh

MARGIN = 12  # bits, beyond those that the size of the class explains
_MOST_HOLDERS = 12  # of a mark that is followed to the others who have it
_MOST_RIVALS = 5
# The solutions are the natural answers, so a difference from them counts several times.
_STRICT, _STRICT_ALONE = 3, 6


class Author(NamedTuple):
    id: str
    earlier: str = ""  # the results folder of an earlier class
    group: str = ""


class Likeness(NamedTuple):
    """The matches are between the first author of each side."""

    one: Sequence[Author]  # all have the same code, and are in this class
    other: Sequence[Author]  # empty for the course's solutions
    bits: float
    matches: Sequence[Match]
    rarity: Rarity


class Search:
    def __init__(self, works: Mapping[Author, Work]) -> None:
        self._works = works
        # Copies must not make each other look common, so those with the same code are counted as one.
        self._twins: dict[int, list[Author]] = defaultdict(list)
        for author, work in works.items():
            self._twins[work.code].append(author)
        self._holders = Counter[Mark]()
        for authors in self._twins.values():
            self._holders.update(set[Mark]().union(*(works[author].marks for author in authors)))
        self._for_one, self._for_two = (Rarity(self._holders, len(self._twins), own) for own in (1, 2))
        # Each work is compared with every other, but with the solutions only once.
        class_bits = math.log2(max(len(works), 2))
        self.threshold, self.threshold_for_solutions = MARGIN + 2 * class_bits, MARGIN + class_bits

    def findings(self, solutions: Work, with_alternatives: Work) -> list[Likeness]:
        """The cases of similar work, strongest first."""
        sides = list(self._sides())
        found = [
            *self._twin_findings(sides),
            *self._pair_findings(sides),
            *self._solution_findings(sides, solutions, with_alternatives),
        ]
        # Two copies of the solutions are alike for that reason.
        copied, theirs = {author for f in found if not f.other for author in f.one}, with_alternatives.marks
        found = [f for f in found if not (f.other and self._is_explained(f, copied, theirs))]
        return sorted(found, key=lambda finding: (-finding.bits, finding.one, finding.other))

    def _is_explained(self, finding: Likeness, copied: set[Author], solutions: set[Mark]) -> bool:
        if not (finding.one[0] in copied and finding.other[0] in copied):
            return False
        beyond = [match.bits for match in finding.matches if not match.lines | match.comments <= solutions]
        return sum(beyond) < self.threshold

    def _sides(self) -> Iterator[list[Author]]:
        """Those with the same code go together, if they are a group or there is too much of it for chance."""
        for authors in self._twins.values():
            code = Work([p._replace(comments=(), wording=0) for p in self._works[authors[0]].passages])
            is_telling = authors[1:] and weigh(code, code, self._for_one)[0] >= self.threshold
            sides: dict[object, list[Author]] = defaultdict(list)
            for author in authors:
                sides[author.earlier, is_telling or author.group or (author.id,)].append(author)
            yield from sides.values()

    def _twin_findings(self, sides: Sequence[list[Author]]) -> Iterator[Likeness]:
        for authors in sides:
            first = authors[0]
            team = [author for author in authors if author == first or _are_partners(author, first)]
            if not first.earlier and (rest := [author for author in authors if author not in team]):
                bits, matches = weigh(self._works[first], self._works[rest[0]], self._for_one)
                yield Likeness(team, rest, bits, matches, self._for_one)

    def _pair_findings(self, sides: Sequence[list[Author]]) -> Iterator[Likeness]:
        works = [self._works[authors[0]] for authors in sides]
        for i, j in sorted(self._candidates(sides, works)):
            rarity = self._for_one if works[i].code == works[j].code else self._for_two
            bits, matches = weigh(works[i], works[j], rarity)
            if bits >= self.threshold:
                yield Likeness(sides[i], sides[j], bits, matches, rarity)

    def _candidates(self, sides: Sequence[list[Author]], works: Sequence[Work]) -> set[tuple[int, int]]:
        """For each side in this class, the few that share most with it of what few have."""
        index: dict[Mark, list[int]] = defaultdict(list)
        for i, work in enumerate(works):
            for mark in work.marks:
                if self._holders[mark] <= _MOST_HOLDERS and len(index[mark]) < _MOST_HOLDERS:
                    index[mark].append(i)
        pairs = set()
        for i, work in enumerate(works):
            if sides[i][0].earlier:
                continue
            shared: dict[int, float] = defaultdict(float)
            for mark in work.marks:
                if (holders := index.get(mark, ())) and holders != [i]:
                    for j in holders:
                        shared[j] += self._for_two[mark]
            rivals = [j for j, bits in shared.items() if bits >= self.threshold and j != i]
            rivals = [j for j in rivals if not all(_are_partners(a, sides[j][0]) for a in sides[i])]
            for j in sorted(rivals, key=lambda j: (-shared[j], j))[:_MOST_RIVALS]:
                pairs.add((j, i) if j < i and not sides[j][0].earlier else (i, j))
        return pairs

    def _solution_findings(
        self, sides: Sequence[list[Author]], solutions: Work, with_alternatives: Work
    ) -> Iterator[Likeness]:
        # Solutions that have spread through the class are no longer rare in it, so each work is also weighed alone.
        ways = [
            (solutions, Rarity(Counter(), 0, 0), _STRICT_ALONE),
            (with_alternatives, self._for_one, _STRICT),
        ]
        for authors in (authors for authors in sides if not authors[0].earlier):
            work = self._works[authors[0]]
            bits, matches = max((weigh(work, *way) for way in ways), key=lambda result: result[0])
            bits += _answers_in_verbatim_modules(work, solutions)
            if bits >= self.threshold_for_solutions:
                yield Likeness(authors, (), bits, matches, self._for_one)


def _answers_in_verbatim_modules(work: Work, solutions: Work) -> int:
    """One short answer tells nothing. But where a whole module is word for word the solution, each adds a bit."""
    ours, modules = {passage.wording for passage in work.passages}, defaultdict(list)
    for passage in solutions.passages:
        if passage.exercise:
            modules[passage.source].append(passage.wording)
    return sum(len(answers) for answers in modules.values() if ours.issuperset(answers))


def _are_partners(one: Author, other: Author) -> bool:
    return bool(one.group) and (one.group, one.earlier) == (other.group, other.earlier)
