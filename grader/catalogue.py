"""The words in which a course lists right alternatives and mistakes."""

import textwrap
from dataclasses import dataclass

from grader.errors import UserError


@dataclass(frozen=True)
class Answer:
    """A change to a reference solution: a new body, or pairs of old and new text in its body."""

    mistake: str | None
    change: tuple[str, ...]

    def apply(self, body: str) -> str:
        if len(self.change) == 1:
            return textwrap.dedent(self.change[0]).strip("\n")
        for old, new in zip(self.change[::2], self.change[1::2], strict=True):
            if old not in body:
                raise UserError(f"The catalogue changes {old!r}, which is not in this reference:\n{body}")
            body = body.replace(old, new)
        return body


def right(*change: str) -> Answer:
    """An answer that must get full marks: `right(body)` or `right(old, new, ...)`."""
    return Answer(None, change)


def mistake(name: str, *change: str) -> Answer:
    """An answer that must lose points and be given this name: `mistake(name, body)` or `(name, old, new, ...)`."""
    return Answer(name, change)
