"""The usual mistakes: those that any function can have, so that no author needs to list them.

Each cause is a statement about the results, so it is true whatever the student's code looks like.
"""

import inspect
from collections.abc import Callable, Iterator
from functools import partial, wraps
from itertools import pairwise
from typing import Any, NamedTuple

from grader.i18n import N_


class ChangedArguments(NamedTuple):
    """The reference, called with the values that `change` gives the named parameters in place of their own."""

    name: str
    cause: str
    fields: tuple[str, ...]  # fill the cause's {0} and {1}
    parameters: tuple[str, ...]
    change: Callable[..., list[Any]]

    def applied_to(self, reference: Callable[..., Any]) -> Callable[..., Any]:
        """Only the outermost call is changed, so a reference may recurse. For a class, that is the constructor's."""
        if inspect.isclass(reference):
            return type(reference.__name__, (reference,), {"__init__": self.applied_to(reference.__init__)})
        signature = inspect.signature(reference)

        @wraps(reference)
        def changed(*values: Any, **named: Any) -> Any:
            bound = signature.bind(*values, **named)
            bound.apply_defaults()
            new = self.change(*(bound.arguments[name] for name in self.parameters))
            bound.arguments.update(zip(self.parameters, new, strict=True))
            return reference(*bound.args, **bound.kwargs)

        return changed


class ScaledResult(NamedTuple):
    name: str
    cause: str
    factor: float


SCALED_RESULTS = (
    ScaledResult(N_("wrong sign"), N_("That is the expected result with the opposite sign."), -1),
    ScaledResult(N_("result doubled"), N_("That is twice the expected result. Check each factor."), 2),
    ScaledResult(N_("result halved"), N_("That is half the expected result. Check each factor."), 0.5),
)

_NO_EFFECT = N_("argument has no effect")
_ONE_MORE = N_("That would be right if {0} were one more. Look for a count or an index that is off by one.")
_ONE_LESS = N_("That would be right if {0} were one less. Look for a count or an index that is off by one.")
_ALWAYS = N_("That would be right if {0} were {1}. What keeps {0} from affecting your result?")
_REVERSED = N_("That would be right if {0} were the opposite. Which way round is your test of it?")
_SWAPPED = N_("That would be right if {0} and {1} changed places.")
# The values at which a factor, a term or a flag has no effect.
_NEUTRAL: dict[str, tuple[float, ...]] = {"float": (1.0, 0.0), "bool": (False, True)}


def changed_arguments(reference: Callable[..., Any]) -> Iterator[ChangedArguments]:
    """The changes that suit the parameters of this function or constructor, going by their annotations."""
    kinds = {
        name: kind if isinstance(kind := parameter.annotation, str) else inspect.formatannotation(kind)
        for name, parameter in inspect.signature(reference).parameters.items()
        if parameter.annotation is not parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    for name, kind in kinds.items():
        only = (name,)
        if kind == "int":
            yield ChangedArguments(f"{name} off by one", _ONE_MORE, only, only, lambda n: [n + 1])
            yield ChangedArguments(f"{name} off by one", _ONE_LESS, only, only, lambda n: [n - 1])
        for value in _NEUTRAL.get(kind, ()):
            fields = name, str(value).removesuffix(".0")
            yield ChangedArguments(_NO_EFFECT, _ALWAYS, fields, only, partial(lambda new, _old: [new], value))
        if kind == "bool":
            yield ChangedArguments(N_("flag reversed"), _REVERSED, only, only, lambda flag: [not flag])
    for pair in pairwise(kinds):
        # A large int in the place of a size or an exponent could keep one line busy for hours.
        if kinds[pair[0]] == kinds[pair[1]] != "int":
            yield ChangedArguments(N_("arguments swapped"), _SWAPPED, pair, pair, lambda a, b: [b, a])
