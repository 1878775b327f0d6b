"""Students' pages in one zip, to hand back."""

import re
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.errors import UserError
from grader.grades import StudentResult
from grader.report.files import replacing
from grader.report.names import page_name
from grader.text import one_line


def pack_feedback(pages: Path, students: Iterable[StudentResult], target: Path, layout: str = "") -> None:
    """Write the zip, laid out for the platform's bulk upload. A failure leaves `target` as it was."""
    with (
        replacing(target) as partial,
        ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=2, strict_timestamps=False) as archive,
    ):
        for student in students:
            page = pages / page_name(student.id)
            if not page.is_file():
                raise UserError(
                    f"{pages} has no page for {one_line(student.id)}. Run grader grade again to write it."
                )
            archive.write(page, _entry(student, layout))


def _entry(student: StudentResult, layout: str) -> str:
    if layout == "Moodle" and student.id.isdecimal():
        # Moodle splits at underscores and reads only the number. Before 4.1 it needs the last underscore.
        name = re.sub(r"[\W_]+", " ", student.name)[:60].strip() or "Participant"
        return f"{name}_{student.id}_assignsubmission_file_/feedback.html"
    return page_name(student.id)
