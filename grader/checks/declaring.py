"""`@exercise`: all that an author says about an exercise, beside its solution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from grader.catalogue import Answer
from grader.checks.derived import Compare, agrees, same_value
from grader.checks.kinds import Check, exact
from grader.i18n import N_
from grader.run.calls import Call

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Solved = TypeVar("Solved", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False)
class Declaration:
    checks: Sequence[Check] = ()  # public
    hidden: Sequence[Check] = ()
    answers: Sequence[Answer] = ()  # the catalogue of mistakes and right alternatives
    hints: Sequence[str] = ()


def exercise(
    *,
    points: float,
    examples: Sequence[Call] = (),
    cases: "SearchStrategy[Call] | None" = None,
    changes: Sequence[str] = (),
    compare: Compare = same_value,
    checks: Sequence[Check | Answer] = (),
    hidden: Sequence[Check] = (),
    mistakes: Sequence[Answer] = (),
    alternatives: Sequence[Answer] = (),
    hints: Sequence[str] = (),
) -> Callable[[Solved], Solved]:
    """Make a function or class of solutions/ an exercise. docs/adding-an-exercise.md describes each argument.

    `points` is read from the source text, so that listing a course's exercises imports nothing.
    """
    for name, items, kind, written in [
        ("examples", examples, Call, "Call(...)"),
        ("changes", changes, str, "arguments' names"),
        ("checks", checks, Check | Answer, "checks"),
        ("hidden", hidden, Check, "checks"),
        ("mistakes", mistakes, Answer, "mistake(...)"),
        ("alternatives", alternatives, Answer, "right(...)"),
        ("hints", hints, str, "strings"),
    ]:
        if not (isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)):
            raise TypeError(f"@exercise takes a list of {written} for {name}")
    if cases is not None and not hasattr(cases, "flatmap"):
        raise TypeError("@exercise takes a Hypothesis strategy for cases. A list of calls goes in examples")
    if changes:
        examples = [call.changing(*changes) for call in examples]
        cases = None if cases is None else cases.map(lambda call: call.changing(*changes))
    # Shared checks may bring their own mistakes and alternatives. The exercise's are more telling, so they go first.
    answers = [*alternatives, *mistakes, *(item for item in checks if isinstance(item, Answer))]
    public = [item for item in checks if isinstance(item, Check)]
    if examples or cases is not None:
        derived = exact(N_("Gives the right results"), agrees(compare), cases, examples=examples, count=8)
        public = [derived, *public]
    declaration = Declaration(public, hidden, answers, hints)

    def declare(solution: Solved) -> Solved:
        solution.__declaration__ = declaration  # type: ignore[attr-defined]
        return solution

    return declare
