"""What goes in to student code: public classes and plain data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self


class Call:
    """The arguments of one call, in order. They are passed by position; checks read them by name."""

    def __init__(self, **arguments: Any) -> None:
        self.arguments = arguments
        self.driver: Callable[..., Any] | None = None

    def through(self, driver: Callable[..., Any]) -> Self:
        """Have `driver(function, *arguments)`, from one of the course's support modules, make the call."""
        self.driver = driver
        return self

    def make(self, function: Callable[..., Any], arguments: Iterable[Any]) -> Any:
        """`arguments` are this call's, made ready for use."""
        return self.driver(function, *arguments) if self.driver else function(*arguments)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["arguments"][name]
        except KeyError:
            raise AttributeError(name) from None


@dataclass(frozen=True)
class Rng:
    """As an argument, this arrives as a `numpy.random.Generator`."""

    seed: int


class Misuse(Exception):
    """A callback was used against its contract. The arguments are the mistake's name and the cause.

    The cause is marked with `N_`: it is translated outside, where the language is known.
    """
