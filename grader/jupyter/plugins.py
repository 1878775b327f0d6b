"""nbgrader's commands, made safe for our assignments and unchanged for others."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.apps import api, autogradeapp, exportapp
from nbgrader.exchange.default import ExchangeCollect
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import GetGrades

from grader.jupyter.assignment import SETTLED, is_ours
from grader.jupyter.autograde import ConfinedAutograde

_NOT_FINAL = "%s has no final score for %s."
_stock_init_plugin = exportapp.ExportApp.init_plugin
_stock_preprocess_cell = GetGrades.preprocess_cell


def install() -> None:
    """Change nbgrader's own classes, and none of its settings.

    A course's configuration file cannot see what the site's has set, so a plugin named there would replace the site's.
    """
    # No setting chooses the converter, and the stock one drops a renamed notebook before any plugin sees it.
    vars(api)["Autograde"] = vars(autogradeapp)["Autograde"] = ConfinedAutograde
    exportapp.ExportApp.init_plugin = _choose_exporter
    ExchangeCollect.do_copy = _copy_without_links
    GetGrades.preprocess_cell = _show_if_settled


def _choose_exporter(app: Any) -> None:
    """Ours stands in for the stock exporter. A site's own is kept, with a warning of what it takes for final."""
    if app.plugin_class is CsvExportPlugin:
        app.plugin_class = Export
    elif not issubclass(app.plugin_class, Export):
        with Gradebook(app.coursedir.db_url, app.coursedir.course_id) as gradebook:
            for assignment in gradebook.assignments:
                for submission in assignment.submissions if is_ours(app.coursedir, assignment.name) else ():
                    if submission.needs_manual_grade:
                        app.log.warning(_NOT_FINAL, submission.student.id, assignment.name)
    _stock_init_plugin(app)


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
                    self.log.warning(_NOT_FINAL, id, row[0])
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


def _copy_without_links(collect: Any, src: str, dest: str, log: Any = None) -> None:
    """The stock `collect` follows links with the instructor's rights, so a student could hand in source/."""
    copy = super(ExchangeCollect, collect).do_copy
    if not is_ours(collect.coursedir, collect.coursedir.assignment_id):
        copy(src, dest, log)
        return

    def links(folder: str, names: list[str]) -> list[str]:
        found = [name for name in names if Path(src).is_symlink() or Path(folder, name).is_symlink()]
        for name in found:
            collect.log.warning("Left out a link: %r", str(Path(folder, name)))
        return found

    with tempfile.TemporaryDirectory() as staging:
        copy(shutil.copytree(src, f"{staging}/files", ignore=links), dest, log)


def _show_if_settled(getter: Any, cell: Any, resources: Any, index: int) -> Any:
    """In `generate_feedback`, a verdict gives way to the score that was entered in the formgrader since."""
    if settled := cell.metadata.get(SETTLED):
        names = (getter.notebook_id, getter.assignment_id, getter.student_id)
        grade = getter.gradebook.find_grade(settled["grade_id"], *names)
        if grade.manual_score not in (None, grade.auto_score):
            cell.outputs[0]["text"] = settled["text"]
    return _stock_preprocess_cell(getter, cell, resources, index)
