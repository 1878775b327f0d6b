"""The notebook that the formgrader and generate_feedback show: the release, with a student's code and verdicts.

Nothing else of the student's notebook is kept, so no output or metadata of theirs can claim a score.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

from grader.cells import CELL_HEADER
from grader.course import Course
from grader.grades import StudentResult
from grader.i18n import _
from grader.intake.walk import MAX_NOTEBOOK
from grader.jupyter.assignment import SETTLED, Notebook, marks
from grader.jupyter.lesson import LINE_MARKS, verdict_text
from grader.jupyter.source_notebooks import TEST_PREFIX, Cell, code_cell
from grader.results import ExerciseResult, ProofExhibit, relation_signs
from grader.statements import split
from grader.submission import DATA, Source
from grader.text import visible

MAX_CELLS = 200
MAX_CELL_SIZE = 20_000

_PROOF_STYLE = "text-align: left; font-size: 15px; padding: 0.5em 1em"
_DEFINITION = re.compile(r"^(?:@.*\n){0,9}(?:def|class)\s", re.MULTILINE)


def autograded_notebook(
    released: Notebook, course: Course, student: StudentResult, sources: Mapping[str, Source], submitted: Path
) -> Notebook:
    """`submitted` is where the student's notebook may lie, for answers to cells that the instructor added."""
    template = [{**cell, "source": "".join(cell["source"])} for cell in released["cells"]]
    ids = {marks(cell).get("grade_id") for cell in template}
    exercises = {name: e for e in course.exercises if TEST_PREFIX + (name := course.unique_name(e.id)) in ids}
    scored = {marks(cell)["grade_id"] for cell in template if marks(cell).get("points")}
    given = {cell["source"].strip() for cell in template if not marks(cell).get("solution")}
    pieces = [
        piece
        for module in dict.fromkeys(exercise.module for exercise in exercises.values())
        for piece in _pieces(sources, module, course)
        if piece not in given
    ]
    found = _find_answers(pieces)
    answers = {id: found[exercise.name] for id, exercise in exercises.items() if exercise.name in found}
    others = [i for i in range(len(pieces)) if i not in map(answers.get, exercises)][:MAX_CELLS]

    cells = []
    for cell in template:
        id = marks(cell).get("grade_id", "")
        if id in exercises:
            while others and others[0] < answers.get(id, 0):
                cells.append(code_cell(_shown(pieces[others.pop(0)])))
            cell["source"] = _shown(pieces[answers[id]]) if id in answers else ""
        elif exercise := exercises.get(id.removeprefix(TEST_PREFIX)):
            result = next((result for result in student.exercises if result.id == exercise.id), None)
            cell["outputs"] = list(_outputs(_verdict(exercise.name, result, student), result))
            settled = _settled(exercise.name, result, _("Your instructor set this score."))
            points_cell = answer if (answer := id.removeprefix(TEST_PREFIX)) in scored else id
            cell["metadata"] = {
                **cell["metadata"],
                SETTLED: {"grade_id": points_cell, "text": _shown(settled)},
            }
        elif marks(cell).get("solution"):
            cell["source"] = _shown(_written_answer(submitted, id))
        elif id == "set-up" or id.startswith("figure-"):
            continue
        cells.append(cell)
    return {**released, "nbformat_minor": 4, "cells": _without_ids(cells, [pieces[i] for i in others])}


def _without_ids(cells: list[Cell], trailing: list[str]) -> list[Cell]:
    """Cells have ids once Jupyter has saved the source, and then every cell would need one."""
    cells = [*cells, *(code_cell(_shown(piece)) for piece in trailing)]
    return [{key: value for key, value in cell.items() if key != "id"} for cell in cells]


def _pieces(sources: Mapping[str, Source], module: str, course: Course) -> list[str]:
    """A module's code, cut at its cells or else at its functions, and then the helper files that it names."""
    text = sources[module].text if module in sources else ""
    if CELL_HEADER.match(text):
        pieces = CELL_HEADER.split(text)
    else:
        cuts = [0, *(match.start() for match in _DEFINITION.finditer(text)), len(text)]
        pieces = [text[start:end] for start, end in pairwise(cuts)]
    helpers = [
        source
        for name, source in sources.items()
        if name in text and name not in course.modules and not name.startswith(DATA)
    ]
    pieces += [f"# {helper.path}\n{helper.text}" for helper in helpers]
    return [piece.strip() for piece in pieces if piece.strip()]


def _find_answers(pieces: list[str]) -> dict[str, int]:
    """By name, the piece that defines it last. As in grading, a stub counts only where there is nothing else."""
    stubs: dict[str, int] = {}
    written: dict[str, int] = {}
    for index, piece in enumerate(pieces[: 5 * MAX_CELLS]):
        for statement in split(piece[:MAX_CELL_SIZE], ""):
            (stubs if statement.is_stub else written).update(dict.fromkeys(statement.binds, index))
    return stubs | written


def _written_answer(path: Path, id: str) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_NOTEBOOK:
            for cell in reversed(json.loads(path.read_bytes())["cells"]):
                if marks(cell).get("grade_id") == id:
                    return "".join(cell["source"])
    return _("This cell was not found in {file}.", file=path.name)


def _verdict(name: str, result: ExerciseResult | None, student: StudentResult) -> str:
    total_is_set = student.override is not None and not student.override.stale
    if total_is_set and (result is None or result.score is None):
        return f"{name}: {_('Your instructor set this total.')} {_('This one does not affect your total.')}"
    if result is None:
        return (
            _("Not graded. {reason}", reason=student.reason) if student.score is None else str(student.reason)
        )
    if result.override and result.override.stale:
        return f"? {name}: {_('under review')}"
    if result.override:
        ruling = _("Your instructor set this score: {reason}", reason=result.override.reason)
        return _settled(name, result, ruling)
    return verdict_text(result)


def _settled(name: str, result: ExerciseResult | None, ruling: str) -> str:
    """What stands for the verdict once a person has scored the exercise. nbgrader shows the score above it."""
    lines = [f"{name}: {ruling}"]
    if result and result.status == "failed":
        lines += [_("What the grader found:"), result.feedback.text(within_lesson=True)]
    return "\n".join(lines)


def _outputs(text: str, result: ExerciseResult | None) -> Iterator[dict[str, Any]]:
    yield {"output_type": "stream", "name": "stdout", "text": _shown(text)}
    if result and result.exhibit and result.exhibit["kind"] == "proof":
        yield {"output_type": "display_data", "metadata": {}, "data": {"text/html": _table(result.exhibit)}}


def _table(proof: ProofExhibit) -> str:
    """The proof as a table of MathML, since nbgrader's feedback pages can typeset LaTeX only while online."""
    rows = []
    for number, (line, sign) in enumerate(zip(proof["lines"], relation_signs(proof), strict=True)):
        formula = f'<math displaystyle="true">{sign and f"<mo>{escape(sign)}</mo>"}{line["mathml"]}</math>'
        reason = f"{number}. {escape(line['rule'])} {LINE_MARKS[line['valid']]}" if number else ""
        cells = (f'<td style="{_PROOF_STYLE}">{text}</td>' for text in (formula, reason))
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return visible(f"<table>{''.join(rows)}</table>")


def _shown(text: str) -> str:
    return visible(text if len(text) <= MAX_CELL_SIZE else text[:MAX_CELL_SIZE] + "\n…")
