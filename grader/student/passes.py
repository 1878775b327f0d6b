"""Passes that `pytest` remembers between runs, so that a student waits only for the files that they changed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import pytest

from grader.course import Course
from grader.results import ExerciseResult
from grader.versions import installed_versions

_KEY = "grader/passes"


class Passes:
    """A pass holds while the course, the versions and its module's digest (`work.digests`) are the same."""

    def __init__(self, cache: pytest.Cache, course: Course, digests: Mapping[str, str]) -> None:
        self._cache, self._digests = cache, digests
        # The folder of a handout's checks is named after their content.
        self._conditions = repr((course, course.code, installed_versions(course)))

    def recall(self) -> dict[str, ExerciseResult]:
        """By exercise id, the passes that still hold. An empty or damaged cache has none."""
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            stored = self._cache.get(_KEY, {})
            if stored["conditions"] == self._conditions:
                return {
                    result.id: result
                    for result in map(ExerciseResult.from_json, stored["results"])
                    if stored["digests"][result.module] == self._digests[result.module]
                }
        return {}

    def save(self, results: Iterable[ExerciseResult]) -> None:
        passed = [result.to_json() for result in results if result.status == "passed"]
        self._cache.set(_KEY, {"conditions": self._conditions, "digests": self._digests, "results": passed})
