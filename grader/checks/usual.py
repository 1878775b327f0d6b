"""The usual mistakes: those that any function can have, so that no author needs to list them.

Each cause is a statement about the results, so it is true whatever the student's code looks like.
"""

import inspect
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from grader.i18n import N_


class ChangedArguments(NamedTuple):
    """The reference, after `code` has changed its arguments. `fields` fill the cause's {0} and {1}."""

    name: str
    cause: str
    code: str
    fields: tuple[str, ...]


class ScaledResult(NamedTuple):
    name: str
    cause: str
    factor: float


SCALED_RESULTS = (
    ScaledResult(N_("wrong sign"), N_("That is the expected result with the opposite sign."), -1),
    ScaledResult(N_("result doubled"), N_("That is twice the expected result. Check each factor."), 2),
    ScaledResult(N_("result halved"), N_("That is half the expected result. Check each factor."), 0.5),
)

_LEFT_OUT = N_("argument left out")
_ONE_MORE = N_("That would be right if {0} were one more. Look for a count or an index that is off by one.")
_ONE_LESS = N_("That would be right if {0} were one less. Look for a count or an index that is off by one.")
_ALWAYS = N_("That would be right if {0} were {1}. Where does {0} come in?")
_SWAPPED = N_("That would be right if {0} and {1} changed places.")
# The values at which a factor, a term or a flag has no effect.
_NEUTRAL = {"float": ("1", "0"), "bool": ("False", "True")}


def changed_arguments(reference: Callable[..., Any]) -> Iterator[ChangedArguments]:
    """The changes that suit this function's parameters, going by their annotations. A class has none."""
    if inspect.isclass(reference):
        return
    kinds = {
        name: kind if isinstance(kind := parameter.annotation, str) else inspect.formatannotation(kind)
        for name, parameter in inspect.signature(reference).parameters.items()
        if parameter.annotation is not parameter.empty
    }
    for name, kind in kinds.items():
        if kind == "int":
            yield ChangedArguments(f"{name} off by one", _ONE_MORE, f"{name} += 1", (name,))
            yield ChangedArguments(f"{name} off by one", _ONE_LESS, f"{name} -= 1", (name,))
        for value in _NEUTRAL.get(kind, ()):
            yield ChangedArguments(_LEFT_OUT, _ALWAYS, f"{name} = {value}", (name, value))
    for one, other in pairwise(kinds):
        # A large int in the place of a size or an exponent could keep one line busy for hours.
        if kinds[one] == kinds[other] != "int":
            code = f"{one}, {other} = {other}, {one}"
            yield ChangedArguments(N_("arguments swapped"), _SWAPPED, code, (one, other))
