"""Text that can be read in two ways, such as a dash that is a bullet or a minus, is read in both."""

from collections.abc import Callable
from dataclasses import dataclass, field

READINGS = "readings"  # the only key of an answer that can be read in several ways
MAX_READINGS = 16


@dataclass
class Guesses:
    """The choices of one reading. Each kind of doubt is settled alike throughout the text."""

    overruled: frozenset[str] = frozenset()
    met: list[str] = field(default_factory=list)

    def __call__(self, doubt: str, *, likely: bool) -> bool:
        self.met.append(doubt)
        return likely != (doubt in self.overruled)


def read_every_way(read: Callable[[Guesses], object]) -> object:
    """The answer, or all its readings with the likeliest first."""
    readings: list[object] = []
    choices = [frozenset[str]()]
    for overruled in choices:
        guesses = Guesses(overruled)
        if (reading := read(guesses)) not in readings:
            readings.append(reading)
        choices += [
            more for doubt in dict.fromkeys(guesses.met) if (more := overruled | {doubt}) not in choices
        ]
    return readings[0] if len(readings) == 1 else {READINGS: readings}


def readings_of(answer: object) -> list[object]:
    """The readings in what `read_every_way` gave."""
    if isinstance(answer, dict) and isinstance(readings := answer.get(READINGS), list) and readings:
        return readings[:MAX_READINGS]
    return [answer]
