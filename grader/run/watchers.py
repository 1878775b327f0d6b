"""A way for a course's notation to observe the top-level statements that an answer needs."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol


class Watcher(AbstractContextManager[object], Protocol):
    """The context in which such a statement runs."""

    def forget(self) -> None:
        """Called before a module is loaded."""

    def cares_for(self, namespace: Mapping[str, object]) -> bool:
        """Whether a statement with these globals could concern it."""


WATCHERS: list[Watcher] = []
