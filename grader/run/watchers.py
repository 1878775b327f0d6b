"""A way for a course's notation to observe the top-level statements that an answer needs."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol


class Watcher(Protocol):
    def forget(self) -> None:
        """Called before a module is loaded."""

    def over(self, namespace: Mapping[str, object]) -> AbstractContextManager[object]:
        """The context in which a statement with these globals runs."""


WATCHERS: list[Watcher] = []
