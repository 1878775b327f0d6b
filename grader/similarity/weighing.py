"""How unlikely it is that two works are this alike by chance, in bits: each one halves the chance."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.similarity.passages import Mark, Passage, size
from grader.similarity.work import Work

# Before anyone's work is seen, a mark is taken to be half as likely for every few tokens, down to a floor.
TOKENS_A_BIT = 4
MOST_PRIOR_BITS = 6
PRIOR_STUDENTS = 4  # how many students' work that guess is worth
COMMON = 1 / 4  # What this share of the class writes counts for nothing.
LONE_PASSAGE = 12  # bits that a passage forfeits if the rest of its module differs


class Match(NamedTuple):
    """A passage of each work, and what they share."""

    one: Passage
    other: Passage
    bits: float
    lines: set[Mark]
    comments: set[Mark]


class Rarity(dict[Mark, float]):
    """By mark, the bits of evidence in sharing it, given how many works beside the pair's have it."""

    def __init__(self, holders: Mapping[Mark, int], works: int, own: int) -> None:
        """`own` is how many of the counted works are the pair's."""
        self._holders, self._works, self._own = holders, works, own

    def __missing__(self, mark: Mark) -> float:
        guess = 2 ** -min(size(mark) / TOKENS_A_BIT, MOST_PRIOR_BITS)
        rest = max(0, self._works - self._own)
        chance = (self.others(mark) + PRIOR_STUDENTS * guess) / (rest + PRIOR_STUDENTS)
        bits = self[mark] = max(0.0, math.log2(COMMON / chance))
        return bits

    def in_full(self, mark: Mark) -> float:
        """Counted from the whole class, and not from the share that is common. What is common is still nothing."""
        return (bits := self[mark]) and bits - math.log2(COMMON)

    def others(self, mark: Mark) -> int:
        return max(0, self._holders.get(mark, 0) - self._own)

    def together(self, marks: Iterable[Mark]) -> float:
        """One line of an answer suggests the next, so the second counts half, the third a third, and so on."""
        return sum(bits / n for n, bits in enumerate(sorted(map(self.__getitem__, marks), reverse=True), 1))


def weigh(one: Work, other: Work, rarity: Rarity, strictness: float = 1) -> tuple[float, list[Match]]:
    """The bits in all, and the matches that they come from, strongest first.

    A module counts as a whole, with its differences, or else by its few outstanding passages. `strictness` is
    how much a rare line that only one has tells against copying.
    """
    modules: dict[str, list[Match]] = defaultdict(list)
    for match in _matches(one, other, rarity, strictness):
        modules[match.one.source].append(match)
    total, evidence = 0.0, []
    for matches in modules.values():
        outstanding = [match for match in matches if match.bits > LONE_PASSAGE]
        # The more modules there are, the likelier that one is alike by chance.
        whole = sum(match.bits for match in matches) - 2 * math.log2(len(modules))
        parts = sum(match.bits - LONE_PASSAGE for match in outstanding)
        total += max(whole, parts)
        evidence += [match for match in matches if match.bits > 0] if whole > parts else outstanding
    return total, sorted(evidence, key=lambda match: -match.bits)


def _matches(one: Work, other: Work, rarity: Rarity, strictness: float) -> Iterator[Match]:
    retyped = {module for module, _text in one.texts ^ other.texts}
    counted = set[Mark]()  # A habit counts once, in however many answers it shows.
    for ours in one.passages:
        if not (candidates := other.by_exercise.get(ours.exercise)):
            continue
        theirs = candidates[0]
        if len(candidates) > 1:
            own = {*ours.lines, *ours.comments}
            theirs = max(
                candidates,
                key=lambda p: (p.shape == ours.shape, len(own.intersection([*p.lines, *p.comments]))),
            )
        lines = set(ours.lines).intersection(theirs.lines)
        comments = set(ours.comments).intersection(theirs.comments) - counted
        shared = [*(lines - counted)]
        if lines and ours.shape == theirs.shape:
            shared.append(ours.shape)
            if ours.wording and ours.wording == theirs.wording:
                shared.append(ours.wording)
        bits = rarity.together(shared) + rarity.together(comments)
        # In a module that is the same character for character, spacing and short remarks are evidence too.
        if ours.text and ours.source not in retyped:
            bits = max(bits, rarity.in_full(ours.text))
        if ours.mistake and ours.mistake == theirs.mistake:
            bits += rarity[ours.mistake]
        # Trial code is easily added or deleted, so only answers can tell against copying.
        if ours.exercise and ours.shape != theirs.shape:
            unshared = [{*p.lines, p.shape} - lines for p in (ours, theirs)]
            bits -= strictness * min(map(rarity.together, unshared))
        counted |= lines | comments
        yield Match(ours, theirs, bits, lines, comments)
