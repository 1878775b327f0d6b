"""The cells of a notebook, within the one Python text that is made of it."""

import re

from grader.statements import source_lines

# Stands above each cell's code. In a kernel the label is the number that the screen shows, in brackets.
CELL_HEADER = re.compile(r"^# %% cell (?:\d+|\[\d+\])\n", re.MULTILINE)


def cell_and_line(text: str, line: int) -> tuple[str, int] | None:
    """The label of the cell that holds this line of the text, and the line's number in it. None for a plain file."""
    above = "".join(f"{row}\n" for row in source_lines(text)[:line])
    if not CELL_HEADER.match(above):
        return None
    *_earlier, header = CELL_HEADER.finditer(above)
    return header[0].split()[-1], above.count("\n", header.end())
