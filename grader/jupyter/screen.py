"""What is on the screen in a notebook, as well as its kernel can tell from the cells that were run."""

import ast
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from grader.cells import CELL_HEADER
from grader.intake import notebook_source
from grader.statements import source_lines, split

_TEST_CELL = re.compile(r"""^lesson\.check\(["'](\w+)["']\)$""", re.MULTILINE)


class _Cell(NamedTuple):
    number: int  # as the screen shows it
    id: str | None  # if the front end sends one
    code: str


class Screen:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._ids: dict[int, str] = {}
        self._deleted: set[str] = set()
        shell.events.register("pre_run_cell", self._before_cell)

    def source(self, name: str | None, saved: str, *, is_watched: bool) -> str:
        """The code for the test cell of exercise `name`. The saved notebook says which cells lie below that one.

        Validate runs a kernel of its own, which is not watched: its numbers are not those on the student's screen.
        Cells are then counted from the top of the saved notebook, as in grading.
        """
        pieces = [piece.strip() for piece in CELL_HEADER.split(saved)]
        last = max(
            (i for i, piece in enumerate(pieces) if name in _TEST_CELL.findall(piece)), default=len(pieces)
        )
        only_below = set(pieces[last:]) - set(pieces[:last])
        cells = [cell._replace(code=_TEST_CELL.sub("", cell.code)) for cell in self._cells()]
        below = [cell for cell in cells if cell.code.strip() in only_below]
        above = _without_withdrawn([cell for cell in cells if cell not in below])
        test = [_Cell(0, None, f'lesson.check("{name}")')] if below else []
        headers = {cell.number: f"# %% cell [{cell.number}]\n" for cell in (*cells, *test)}
        if not is_watched:
            in_saved = dict(zip(pieces[1:], CELL_HEADER.findall(saved), strict=True))
            headers |= {c.number: in_saved[c.code.strip()] for c in cells if c.code.strip() in in_saved}
        return "".join(f"{headers[cell.number]}{cell.code}\n" for cell in (*above, *test, *below))

    def _before_cell(self, info: Any) -> None:
        if info.store_history and info.cell_id:
            self._ids[len(self._shell.history_manager.input_hist_raw)] = info.cell_id
            self._deleted.discard(info.cell_id)
        if kernel := getattr(self._shell, "kernel", None):
            self._deleted.update(kernel.get_parent().get("metadata", {}).get("deletedCells", ()))

    def _cells(self) -> list[_Cell]:
        """Each cell as it was last run, in the order of those runs."""
        cells: dict[str | None, _Cell] = {}
        for number, raw in enumerate(self._shell.history_manager.input_hist_raw):
            code = CELL_HEADER.sub("", notebook_source({"cells": [{"source": raw}]}))
            cell = _Cell(number, self._ids.get(number), code)
            cells.pop(cell.id, None)
            cells.pop(code, None)
            cells[cell.id or code] = cell
        return [cell for cell in cells.values() if cell.code.strip() and cell.id not in self._deleted]


def _without_withdrawn(cells: Sequence[_Cell]) -> list[_Cell]:
    """Blank each function that a later cell empties or breaks. The loader would rescue the earlier version."""
    withdrawn: set[str] = set()
    kept = []
    for cell in reversed(cells):
        lines, statements = source_lines(cell.code), split(cell.code, "")
        for s in statements:
            if (s.is_broken_function or isinstance(s.node, ast.FunctionDef)) and s.binds & withdrawn:
                first = min([s.line, *(d.lineno for d in getattr(s.node, "decorator_list", ()))])
                lines[first - 1 : s.last_line] = [""] * (s.last_line - first + 1)
        withdrawn.update(*(s.binds for s in statements if s.is_stub or s.is_broken_function))
        kept.append(cell._replace(code="\n".join(lines)))
    return kept[::-1]
