"""What a check asks of student code. The arguments are plain data, or objects from the course's support modules."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Never, Self

from numpy.random import default_rng

from grader.run.signatures import CONSTRUCTOR, Signatures, call_by_name, signatures_of


@dataclass(frozen=True)
class Rng:
    """As an argument, this arrives as a `numpy.random.Generator`."""

    seed: int


class Use(NamedTuple):
    """One use of an object that a student's class made: a method's call, or a look at an attribute."""

    name: str
    arguments: dict[str, Any]
    is_recorded: bool


@dataclass(frozen=True, eq=False)
class After:
    """The result of a call that may change arguments. Each of those is an attribute, such as `after.Q`."""

    returned: Any
    arguments: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        return _argument(self, name)


class Call:
    """The arguments of one call, named as in the reference. Each is an attribute too, such as `call.x`."""

    driver: Callable[..., Any] | None = None
    changeable: tuple[str, ...] = ()
    object_uses: tuple[Use, ...] = ()

    def __init__(self, /, *unnamed: Never, **arguments: Any) -> None:
        if unnamed:
            raise TypeError("name each argument of a Call as the solution does, as in Call(x=1)")
        self.arguments = arguments

    def __getattr__(self, name: str) -> Any:
        return _argument(self, name)

    def through(self, driver: Callable[..., Any]) -> Self:
        """Have `driver(function, *arguments)`, from one of the course's support modules, make the call."""
        return self._with(driver=driver)

    def changing(self, *names: str) -> Self:
        """Let the call change these arguments in place. Its result is then an `After`."""
        if unknown := [name for name in names if name not in self.arguments]:
            raise ValueError(f"changing({unknown[0]!r}) names none of the arguments {list(self.arguments)}")
        return self._with(changeable=tuple(dict.fromkeys((*self.changeable, *names))))

    def then(self, method: str, /, **arguments: Any) -> Self:
        """Go on to call a method of the object that a class made. What the method returns is ignored."""
        return self._with(object_uses=(*self.object_uses, Use(method, arguments, is_recorded=False)))

    def ask(self, name: str, /, **arguments: Any) -> Self:
        """Go on to record a method's result, or an attribute. The call's result is the tuple of these records."""
        return self._with(object_uses=(*self.object_uses, Use(name, arguments, is_recorded=True)))

    def result_of(self, function: Callable[..., Any]) -> Any:
        """What a judge would get from this function or class, such as the reference. It runs in this process."""
        call = deepcopy(self).prepared()
        return call.make(function, call.arguments.values())

    def all_arguments(self) -> Iterator[tuple[str, Any]]:
        """The call's own arguments and then those of its methods, each as (name, value)."""
        yield from self.arguments.items()
        for use in self.object_uses:
            yield from use.arguments.items()

    def prepared(self) -> Self:
        """A copy to make once. It has real generators, and its own copy of whatever it may change."""
        arguments = _with_generators(self.arguments)
        arguments.update({name: deepcopy(arguments[name]) for name in self.changeable})
        uses = tuple(use._replace(arguments=_with_generators(use.arguments)) for use in self.object_uses)
        return self._with(arguments=arguments, object_uses=uses)

    def make(
        self, function: Callable[..., Any], values: Iterable[Any], signatures: Signatures | None = None
    ) -> Any:
        """Make the call with these values for its arguments, in the order written.

        `signatures` are the reference's, if `function` is not the reference itself.
        """
        signatures = signatures_of(function) if signatures is None else signatures
        arguments = dict(zip(self.arguments, values, strict=True))
        if self.driver:
            result = self.driver(function, *arguments.values())
        else:
            result = call_by_name(function, signatures.get(CONSTRUCTOR), arguments)
        if self.object_uses:
            result = tuple(self._records(result, signatures))
        return (
            After(result, {name: arguments[name] for name in self.changeable}) if self.changeable else result
        )

    def fits(self, result: object) -> bool:
        """Whether `make` could have given a result of this form."""
        if self.changeable:
            if not (isinstance(result, After) and tuple(result.arguments) == self.changeable):
                return False
            result = result.returned
        asked = sum(use.is_recorded for use in self.object_uses)
        return not self.object_uses or (isinstance(result, tuple) and len(result) == asked)

    def _records(self, instance: object, signatures: Signatures) -> Iterator[Any]:
        for name, arguments, is_recorded in self.object_uses:
            value = getattr(instance, name)
            if callable(value) or arguments or not is_recorded:
                value = call_by_name(value, signatures.get(name), arguments)
            if is_recorded:
                # A later method may change the very array that this one gave.
                yield deepcopy(value)

    def _with(self, **fields: object) -> Self:
        other = type(self)()
        vars(other).update(vars(self), **fields)
        return other


class Misuse(Exception):
    """A callback was used against its contract. The arguments are the mistake's name and the cause.

    The cause is marked with `N_`: it is translated outside, where the language is known.
    """


def _argument(owner: Call | After, name: str) -> Any:
    # Unpickling and copying look up attributes before `arguments` exists.
    arguments = vars(owner).get("arguments", {})
    if name not in arguments:
        raise AttributeError(f"{type(owner).__name__} has no argument {name!r}, only {list(arguments)}")
    return arguments[name]


def _with_generators(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: default_rng(value.seed) if isinstance(value, Rng) else value
        for name, value in arguments.items()
    }
