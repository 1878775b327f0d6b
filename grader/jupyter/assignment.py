"""An nbgrader assignment that `grader notebooks` wrote, as it was released."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from grader.course import Course
from grader.errors import UserError
from grader.jupyter.source_notebooks import METADATA_KEY, TEST_PREFIX, Cell

Notebook = dict[str, Any]
# In an autograded test cell's metadata: the cell that has its points, and the text to show once a person gave them.
SETTLED = "sa-grader-settled"
# In an autograded notebook's metadata: the versions of Python and the libraries that `autograde` ran under.
VERSIONS = "sa-grader-versions"


@dataclass(frozen=True)
class Assignment:
    name: str
    coursedir: Any  # nbgrader's CourseDirectory
    config: Any  # and its configuration
    notebooks: dict[str, Notebook]  # by name. These come from release/, so they hold no secret
    course: Course  # with the exercises, points and language that the notebooks have

    @classmethod
    def open(cls, coursedir: Any, config: Any, name: str, course: Course) -> Self:
        notebooks = dict(_notebooks(coursedir, coursedir.release_directory, name))
        origin = _origin(notebooks)
        if origin is None:
            raise UserError(f"{name} has no release yet. Run: nbgrader generate_assignment {name}")
        if origin["course"] != course.name:
            raise UserError(f"{name} was made from the course {origin['course']}, not from {course.root}.")
        points = {
            marks(cell)["grade_id"]: float(marks(cell)["points"])
            for notebook in notebooks.values()
            for cell in notebook["cells"]
            if marks(cell).get("grade")
        }
        exercises = tuple(
            replace(exercise, points=points.get(cell_id, points[TEST_PREFIX + cell_id]))
            for exercise in course.offered
            if TEST_PREFIX + (cell_id := course.unique_name(exercise.id)) in points
        )
        if not exercises:
            raise UserError(f"{name} has no test cell for any exercise of {course.root}.")
        course = replace(course, exercises=exercises, language=origin["language"])
        course.activate()
        return cls(name, coursedir, config, notebooks, course)

    def submitted(self, student: str) -> Path:
        return Path(self.coursedir.format_path(self.coursedir.submitted_directory, student, self.name))

    def autograded(self, student: str) -> Path:
        return Path(self.coursedir.format_path(self.coursedir.autograded_directory, student, self.name))


def is_ours(coursedir: Any, name: str) -> bool:
    steps = (coursedir.source_directory, coursedir.release_directory)
    return any(_origin(dict(_notebooks(coursedir, step, name))) for step in steps)


def marks(cell: Cell) -> dict[str, Any]:
    """What nbgrader knows of a cell."""
    return dict(cell["metadata"].get("nbgrader", {}))


def _notebooks(coursedir: Any, step: str, name: str) -> Iterator[tuple[str, Notebook]]:
    for path in sorted(Path(coursedir.format_path(step, ".", name)).glob("*.ipynb")):
        with suppress(ValueError):
            yield path.stem, json.loads(path.read_bytes())


def _origin(notebooks: dict[str, Notebook]) -> dict[str, str] | None:
    origins = (notebook.get("metadata", {}).get(METADATA_KEY) for notebook in notebooks.values())
    return next(filter(None, origins), None)
