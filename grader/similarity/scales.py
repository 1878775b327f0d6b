"""Weighing within one class: what is rare in it, and how much evidence is worth listing."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from grader.similarity.passages import Mark
from grader.similarity.weighing import Match, Rarity, weigh
from grader.similarity.work import Work
from grader.submission import Source

MARGIN = 12  # bits, beyond those that the size of the class explains
# The solutions are the natural answers, so a difference from them counts several times.
_STRICT, _STRICT_ALONE = 3, 6


class Solutions(NamedTuple):
    sources: Mapping[str, Source]
    plain: Work
    with_alternatives: Work


class Weight(NamedTuple):
    bits: float
    matches: list[Match]  # strongest first
    rarity: Rarity


class Scales:
    def __init__(self, holders: Mapping[Mark, int], distinct: int, works: int, solutions: Solutions) -> None:
        """`holders` says how many of the `distinct` works have a mark. Those with the same code are one."""
        self.solutions = solutions
        self.for_one, self.for_two = (Rarity(holders, distinct, own) for own in (1, 2))
        self._alone = Rarity({}, 0, 0)
        # Each work is compared with every other, but with the solutions only once.
        class_bits = math.log2(max(works, 2))
        self.threshold, self.threshold_for_solutions = MARGIN + 2 * class_bits, MARGIN + class_bits

    def weigh(self, one: Work, other: Work | None = None) -> Weight:
        """Without `other`, against the solutions."""
        if other:
            rarity = self.for_one if one.code == other.code else self.for_two
            return Weight(*weigh(one, other, rarity), rarity)
        # Solutions that have spread through the class are no longer rare in it, so the work is also weighed alone.
        bits, matches = max(
            weigh(one, self.solutions.plain, self._alone, _STRICT_ALONE),
            weigh(one, self.solutions.with_alternatives, self.for_one, _STRICT),
            key=lambda result: result[0],
        )
        return Weight(bits + _answers_in_whole_modules(one, self.solutions.plain), matches, self.for_one)

    def is_telling(self, work: Work) -> bool:
        """Whether having this code, with any names, comments and layout, is enough to be listed."""
        code = Work([p._replace(comments=(), wording=0, text=0, mistake=0) for p in work.passages])
        return weigh(code, code, self.for_one)[0] >= self.threshold


def _answers_in_whole_modules(work: Work, solutions: Work) -> int:
    """One short answer tells nothing. But where a whole module has the solution's code, each adds a bit."""
    ours, modules = {passage.shape for passage in work.passages}, dict[str, list[Mark]]()
    for passage in solutions.passages:
        if passage.exercise:
            modules.setdefault(passage.source, []).append(passage.shape)
    return sum(len(answers) for answers in modules.values() if ours.issuperset(answers))
