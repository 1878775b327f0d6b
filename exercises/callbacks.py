"""The step sizes, observations and gradients that the checks hand to your functions."""

import tracemalloc
from bisect import bisect_left
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.i18n import N_
from grader.run.calls import Misuse
from grader.run.display import show

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Step:
    """scale / (k + shift)^power"""

    scale: float
    shift: int = 0
    power: float = 0

    def __call__(self, k: Any) -> float:
        if type(k) is not int:
            if np.size(k) != 1:
                raise Misuse("step given an array", N_("A step-size function takes one k at a time."))
            k = np.asarray(k).item()
        # A call with k = 0 gets an answer too, so that feedback can tell what it was used for.
        return self.scale / (k + self.shift if k + self.shift > 0 else 0.5) ** self.power  # type: ignore[no-any-return]

    def at(self, k: Array) -> Array:
        return self.scale / np.maximum(k + self.shift, 0.5) ** self.power

    def describe(self, name: str) -> str:
        return f"{name}(k) = {self.formula()}"

    def formula(self) -> str:
        base = f"(k+{self.shift})" if self.shift else "k"
        divisor = "" if self.power == 0 else f"/{base}" if self.power == 1 else f"/{base}^{self.power:g}"
        return f"{self.scale:g}{divisor}"


@dataclass(frozen=True)
class Stages:
    """A step size that changes its formula during a run. Each formula holds up to its entry of `ends`."""

    formulas: tuple[Step, ...]
    ends: tuple[int, ...]  # the last formula has none

    def __call__(self, k: Any) -> float:
        try:
            return self._table[k] if k >= 0 else self.formulas[0](k)
        except (IndexError, TypeError, ValueError):
            return self.formulas[bisect_left(self.ends, np.ravel(k)[0])](k)

    @cached_property
    def _table(self) -> list[float]:
        """Long runs ask for thousands of values, and looking one up is far quicker than working it out."""
        table: list[float] = []
        for step, end in zip(self.formulas, self.ends, strict=False):
            k = np.arange(len(table), end + 1.0)
            table += step.at(k).tolist() if step.power else [step(1)] * len(k)
        return table

    def describe(self, name: str) -> str:
        ranges = [*(f"k <= {end}" for end in self.ends), f"k > {self.ends[-1]}"]
        stages = (f"{step.formula()} ({where})" for step, where in zip(self.formulas, ranges, strict=True))
        return f"{name}(k) = {'; '.join(stages)}"


@dataclass(frozen=True)
class Curve:
    """slope * (w - root) + bend * tanh(w - root), and a coupling that lets each coordinate depend on another."""

    root: float | Array
    slope: float = 1.0
    bend: float = 0.0
    coupling: float = 0.0

    def __call__(self, w: Any) -> Any:
        offset = w - self._root
        value = offset if self.slope == 1 else self.slope * offset
        if self.bend:
            value = value + self.bend * np.tanh(offset)
        return value + self.coupling * offset[..., ::-1] if self.coupling else value

    @cached_property
    def _root(self) -> Any:
        """As a NumPy value, which can be subtracted from a list too."""
        return np.asarray(self.root, float)[()]

    def describe(self, name: str) -> str:
        offset = f"(w - {show(self.root)})".replace("- -", "+ ")
        terms = [(self.slope, offset), (self.bend, f"tanh{offset}"), (self.coupling, f"{offset}[::-1]")]
        return f"{name}(w) = " + " + ".join(text if c == 1 else f"{c:g}*{text}" for c, text in terms if c)


class Identity:
    """Returns the very array that it is given, as `lambda w: w` does."""

    def __call__(self, w: Any) -> Any:
        return w

    def describe(self, name: str) -> str:
        return f"{name}(w) = w"


class Cubic:
    def __call__(self, w: Any) -> Any:
        return np.power(w, 3.0) - 5

    def describe(self, name: str) -> str:
        return f"{name}(w) = w^3 - 5"


@dataclass
class Tape:
    """Random values, drawn beforehand so that a run can be replayed."""

    values: Array

    def __call__(self) -> Any:
        return next(self.stream)

    @cached_property
    def stream(self) -> Iterator[Any]:
        """The values again and again, each time from a new copy, since the caller may change them."""
        return chain.from_iterable(map(np.array, repeat(self.values)))

    def describe(self, name: str) -> str:
        return f"{name}() -> {show(self.values)[1:-1]}"


@dataclass
class Observe:
    curve: Curve | Cubic
    noise: Tape

    def __call__(self, w: Any) -> Any:
        return (w if self._is_plain else self.curve(w)) + next(self.noise.stream)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether the curve is g(w) = w, as in long runs, where working it out would cost more than the update."""
        curve = self.curve
        return (
            isinstance(curve, Curve)
            and (curve.slope, curve.bend, curve.coupling) == (1, 0, 0)
            and not np.any(curve.root)
        )

    def describe(self, name: str) -> str:
        noise = f" + noise(), {self.noise.describe('noise')}" if self.noise.values.any() else ""
        return self.curve.describe(name) + noise


@dataclass(frozen=True)
class Gradient:
    """w - x + bend * sin(w + 2x). With a bend, it is linear in neither w nor x. The coupling is as in Curve."""

    bend: float = 0.0
    coupling: float = 0.0

    def __call__(self, w: Any, x: Any) -> Any:
        try:
            difference = w - x
        except TypeError:
            w, x = np.asarray(w), np.asarray(x)
            difference = w - x
        if self.coupling:
            difference = difference + self.coupling * np.atleast_1d(difference)[..., ::-1]
        return difference + self.bend * np.sin(w + x + x) if self.bend else difference

    def describe(self, name: str) -> str:
        terms = [(self.bend, "sin(w + 2*x)"), (self.coupling, "(w - x)[::-1]")]
        return f"{name}(w, x) = w - x" + "".join(f" + {c:g}*{text}" for c, text in terms if c)


def tabulate(function: Callable[[int], Any], last: int) -> Any:
    """function(1), ..., function(last), or just the first if they are not all numbers."""
    values = [function(k) for k in range(1, last + 1)]
    try:
        return np.array([value + 0 for value in values], float).reshape(last)
    except (TypeError, ValueError):
        return values[0]


def _snapshot(value: Any) -> Any:
    """As `deepcopy`, which is slow for the usual values."""
    if isinstance(value, float):
        return value
    return value.copy() if type(value) is np.ndarray and not value.dtype.hasobject else deepcopy(value)


def take_all(function: Callable[..., Any], samples: Any) -> dict[str, Any] | None:
    """What an iterator yields: each value as it was then, and as it is at the end."""
    result = function(samples)
    if not isinstance(result, Iterator):
        raise Misuse("not an iterator", N_("It should return an iterator. Is there a yield in the function?"))
    pairs = [(_snapshot(value), value) for value in islice(result, len(samples) + 1)]
    return {"then": [then for then, _ in pairs], "now": [now for _, now in pairs]}


def take_from_stream(function: Callable[..., Any], samples: Array) -> list[Any]:
    """The values yielded for a stream that never ends, and that allows no sample to be taken early."""
    values: list[Any] = []

    def stream() -> Iterator[Any]:
        for taken, sample in enumerate(samples.tolist() if samples.ndim == 1 else map(np.array, samples)):
            if taken > len(values):
                raise Misuse("reads ahead", N_("It took the next sample before it yielded the mean so far."))
            yield sample

    for value in islice(function(stream()), len(samples) - 1):
        values.append(_snapshot(value))
    return values


def take_in_turns(function: Callable[..., Any], first: Any, second: Any) -> list[list[Any]]:
    """What the iterators for two sets of samples yield: each alone, and then when both are alive at once.

    The second is made when the first has yielded twice. From then on they take turns.
    """
    alone = [[_snapshot(w) for w in islice(function(samples), len(samples))] for samples in (first, second)]
    iterators = [iter(function(first))]
    together = [[_snapshot(w) for w in islice(iterators[0], 2)], []]
    iterators.append(iter(function(second)))
    for _ in range(max(len(first), len(second))):
        for which in (1, 0):
            together[which] += [_snapshot(w) for w in islice(iterators[which], 1)]
    return [*alone, *together]


def measure_storage(function: Callable[..., Any], count: int, size: int) -> float:
    """The memory that an iterator gains, as a share of the `count` samples of `size` numbers that it takes."""
    means = iter(function(np.full(size, float(k)) for k in range(count + 4)))
    next(means, None)
    tracemalloc.start()
    try:
        for _ in islice(means, count):
            pass
        return tracemalloc.get_traced_memory()[0] / (8 * size * count)
    finally:
        tracemalloc.stop()
