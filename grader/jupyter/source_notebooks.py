"""An nbgrader course, made from the solutions, checks and lessons."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.course import ARCHIVE, Course, Exercise, default_root
from grader.errors import UserError
from grader.i18n import _
from grader.judge.declared import declaration
from grader.lessons import EXERCISE_MARKER, without_code
from grader.publish.archive import archive
from grader.publish.course_files import course_files
from grader.publish.stubs import read_solution, stub_head

Cell = dict[str, Any]

METADATA_KEY = "sa-grader"
TEST_PREFIX = "test_"

_FIGURE = re.compile(r"^!\[(.*)\]\(\.\./figures/(\w+)\.png\)$", re.MULTILINE)
_PLACEHOLDER = re.compile(rf"{EXERCISE_MARKER.pattern}|{_FIGURE.pattern}", re.MULTILINE)
_LESSON_LINK = re.compile(r"\]\((\w+)\.md\b")

_SET_UP = """\
# {remark}
import sys

sys.path.append("{bundle}")
from course_files import Lesson

lesson = Lesson("{module}")"""

_CONFIG = """\
from pathlib import Path

c = get_config()
c.CourseDirectory.root = str(Path(__file__).parent)
c.CourseDirectory.course_id = {course_id!r}
# c.Exchange.root = "/srv/nbgrader/exchange"

"""

_CONFINEMENT = """\
# Autograde sa-grader's assignments confined, with the hidden checks.
try:
    from grader.nbgrader import configure
except ImportError as error:
    # nbgrader would only log another kind of error, and then run student code unconfined.
    raise SystemExit(f"nbgrader_config.py needs sa-grader in this Python environment: {{error}}")
configure(c{arguments})
"""


def write_notebooks(course: Course, folder: Path) -> str | None:
    """Write the assignment. Gives the lines that an existing nbgrader_config.py lacks, if any."""
    source = folder / "source" / course.name
    files = {source / f"{module}.ipynb": _notebook(course, module) for module in course.modules}
    files[source / ARCHIVE] = archive(course, course_files(course))
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError(
                f"{path} differs from what would be written, so nothing was changed. "
                f"To keep it as an assignment of its own, rename {source}. To start afresh, move it away. "
                "Once nbgrader has graded an assignment, its points can change but its exercises cannot."
            )
    source.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)

    config = folder / "nbgrader_config.py"
    own_course = "" if course.root == default_root() else f", course={str(course.root)!r}"
    lines = _CONFINEMENT.format(arguments=own_course)
    if config.exists():
        return None if f"configure(c{own_course}".encode() in config.read_bytes() else lines
    course_id = re.sub(r"[^\w-]", "_", folder.resolve().name)
    config.write_text(_CONFIG.format(course_id=course_id) + lines, "utf-8")
    return None


def code_cell(source: str) -> Cell:
    return {"cell_type": "code", "metadata": {}, "source": source, "execution_count": None, "outputs": []}


def _notebook(course: Course, module: str) -> bytes:
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        METADATA_KEY: {"course": course.name, "language": course.language},
    }
    cells = [cell for cell in _cells(course, module) if cell["source"]]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _cells(course: Course, module: str) -> Iterator[Cell]:
    lesson = course.lesson(module)
    text = lesson.read_text("utf-8-sig") if lesson.exists() else f"# {_(course.title)}: {module}\n"
    text = _LESSON_LINK.sub(r"](\1.ipynb", text)
    prose = without_code(text)
    waiting = {exercise.name: exercise for exercise in course.modules[module]}
    # The set-up goes between the introduction and the first section.
    opening = re.search(rf"^## |{_PLACEHOLDER.pattern}|\Z", prose, re.MULTILINE)
    assert opening
    position = opening.start()
    yield _text_cell(text[:position])
    remark = _("Run this cell and the next one first. Keep {file} beside this notebook.", file=ARCHIVE)
    yield _marked(code_cell(_SET_UP.format(remark=remark, bundle=ARCHIVE, module=module)), "set-up")
    yield code_cell(stub_head(course, module))
    for match in _PLACEHOLDER.finditer(prose, position):
        name, caption, figure = match.groups()
        yield _text_cell(text[position : match.start()])
        position = match.end()
        if name in waiting:
            yield from _exercise_cells(course, waiting.pop(name))
        elif figure and figure in course.figures():
            yield _marked(code_cell(f'lesson.draw("{figure}")'), f"figure-{figure}-{position}")
            yield _text_cell(caption and f"*{caption}*")
    yield _text_cell(text[position:])
    for exercise in waiting.values():
        yield from _exercise_cells(course, exercise)
    yield _text_cell(_(course.source))


def _exercise_cells(course: Course, exercise: Exercise) -> Iterator[Cell]:
    function = read_solution(course, exercise.module).functions[exercise.name]
    marked = function.outline(lambda code: f"### BEGIN SOLUTION\n{code}\n### END SOLUTION")
    answer = code_cell(function.source(marked).rstrip())
    test = code_cell(f'lesson.check("{exercise.name}")')
    checks = declaration(course, exercise, secrets=False).checks
    # Public checks that see only an answer's form must award nothing. Without the hidden ones, a person grades it.
    provisional = any(check.provisional for check in checks)
    name = course.unique_name(exercise.id)
    yield _marked(answer, name, solution=True, points=exercise.points if provisional else None)
    yield _marked(test, TEST_PREFIX + name, points=0 if provisional else exercise.points)


def _text_cell(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text.strip()}


def _marked(cell: Cell, id: str, *, solution: bool = False, points: float | None = None) -> Cell:
    marks = {"grade_id": id, "grade": points is not None, "solution": solution, "locked": not solution}
    scored = {} if points is None else {"points": points}
    return {**cell, "metadata": {"nbgrader": {"schema_version": 3, "task": False, **marks, **scored}}}
