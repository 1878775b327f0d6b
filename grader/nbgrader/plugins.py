"""`nbgrader export` and `nbgrader collect`, made safe for our assignments and unchanged for others."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.plugins import CsvExportPlugin

from grader.nbgrader.assignment import is_ours


class Export(CsvExportPlugin):  # type: ignore[misc]
    """The stock file, except that a score is a plain number only when it is final."""

    def export(self, gradebook: Any) -> None:
        super().export(gradebook)
        ours = {a.name for a in gradebook.assignments if is_ours(self.parent.coursedir, a.name)}
        ids = {student.id for student in gradebook.students}
        path = Path(self.to or "grades.csv")
        # The stock plugin quotes nothing, so an id or a name with a comma shifts what follows it.
        rows = [line.split(",") for line in path.read_text().splitlines()]
        for row in rows:
            if row[0] in ours:
                id = max(ids.intersection(",".join(row[3:end]) for end in range(4, len(row))), key=len)
                form = self._form(gradebook, row[0], id)
                row[-4], row[-2] = form.format(row[-4]), form.format(row[-2])
                if form != "{}":
                    self.log.warning("%s has no final score for %s.", id, row[0])
        path.write_text("".join(",".join(row) + "\n" for row in rows))

    def _form(self, gradebook: Any, assignment: str, student: str) -> str:
        try:
            submission = gradebook.find_submission(assignment, student)
        except MissingEntry:
            coursedir = self.parent.coursedir
            handed_in = Path(
                coursedir.format_path(coursedir.submitted_directory, student, assignment)
            ).exists()
            return "not graded" if handed_in else "{}"
        if not submission.needs_manual_grade:
            return "{}"
        grades = [grade for notebook in submission.notebooks for grade in notebook.grades if grade.max_score]
        if all(grade.auto_score is None and grade.manual_score is None for grade in grades):
            return "not graded"
        return "{} (provisional)"


class Collect(ExchangeCollect):  # type: ignore[misc]
    """The stock command follows links with the instructor's rights, so a student could hand in source/."""

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        if not is_ours(self.coursedir, self.coursedir.assignment_id):
            super().do_copy(src, dest, log)
            return

        def links(folder: str, names: list[str]) -> list[str]:
            found = [name for name in names if Path(src).is_symlink() or Path(folder, name).is_symlink()]
            for name in found:
                self.log.warning("Left out a link: %r", str(Path(folder, name)))
            return found

        with tempfile.TemporaryDirectory() as staging:
            super().do_copy(shutil.copytree(src, f"{staging}/files", ignore=links), dest, log)
