"""One submission as it is compared, and the compact forms in which it is stored and sent to workers."""

import pickle
from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from grader.similarity.passages import Mark, Passage, mark


class Outline(NamedTuple):
    """The little that is needed of every work at once."""

    code: Mark
    marks: Sequence[Mark]  # in order


class Work:
    """The passages of one submission, or of the solutions, which may have several for one exercise."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages

    @cached_property
    def marks(self) -> set[Mark]:
        return {
            m
            for p in self.passages
            for m in (p.shape, p.wording, p.text, p.mistake, *p.lines, *p.comments)
            if m
        }

    @cached_property
    def by_exercise(self) -> dict[str, list[Passage]]:
        found: dict[str, list[Passage]] = {}
        for passage in self.passages:
            found.setdefault(passage.exercise, []).append(passage)
        return found

    @cached_property
    def texts(self) -> set[tuple[str, Mark]]:
        """Each answer's module, and its mark as it was typed."""
        return {(passage.source, passage.text) for passage in self.passages if passage.text}

    @property
    def code(self) -> Mark:
        """The same for works that differ only in names, comments, layout and order."""
        return mark(str(sorted({passage.shape for passage in self.passages if passage.lines})), 0)

    @property
    def outline(self) -> Outline:
        return Outline(self.code, array("Q", sorted(self.marks)))

    def pack(self) -> bytes:
        return pickle.dumps(list(map(tuple, self.passages)))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(list(map(Passage._make, pickle.loads(packed))))
