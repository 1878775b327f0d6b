"""Right alternatives and mistakes, each written as a change to the reference solution."""

import textwrap
from dataclasses import dataclass

from grader.errors import UserError


@dataclass(frozen=True)
class Answer:
    mistake: str | None  # its name, or None for a right answer
    change: tuple[str, ...]  # a new body, or pairs of old and new text in the reference's body
    before: str = ""  # code that goes ahead of the body
    cause: str = ""

    def __post_init__(self) -> None:
        if (len(self.change) > 1 and len(self.change) % 2) or not (self.change or self.before):
            raise UserError(
                f"Write {self.mistake or 'a right answer'!r} as a new body, as pairs of old and new text, "
                f"or with before=. It has {len(self.change)} pieces of code."
            )

    @property
    def title(self) -> str:
        return f"the mistake {self.mistake!r}" if self.mistake else "a right answer"

    def apply(self, body: str) -> str:
        if len(self.change) == 1:
            body = _unindented(self.change[0])
        for old, new in zip(self.change[::2], self.change[1::2], strict=False):
            if old not in body:
                raise UserError(
                    f"{self.title} replaces {old!r}, which is not in the solution. Copy the text from:\n{body}"
                )
            body = body.replace(old, new)
        return f"{_unindented(self.before)}\n{body}" if self.before else body


def right(*change: str, before: str = "") -> Answer:
    """An answer that must get full marks: `right(body)` or `right(old, new, ...)`."""
    return Answer(None, change, before)


def mistake(name: str, *change: str, before: str = "", cause: str = "") -> Answer:
    """An answer that must lose points and be given this name: `mistake(name, body)` or `(name, old, new, ...)`.

    `before` is code that runs ahead of the body, to change the arguments. A student whose results are this
    mistake's is told its `cause`, or that of another mistake of the same name. If there is none, one of the
    exercise's checks must give the name.
    """
    return Answer(name, change, before, cause)


def _unindented(code: str) -> str:
    return textwrap.dedent(code).strip("\n")
