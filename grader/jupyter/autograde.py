"""`nbgrader autograde` without a kernel: student code runs confined, and is judged outside."""

import glob
import json
import secrets
from contextlib import ExitStack, chdir, suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from nbgrader.api import MissingEntry
from nbgrader.converters import Autograde, NbGraderException
from traitlets import Bool, Unicode

from grader.course import load_course
from grader.errors import MachineError, UserError
from grader.grades import StudentResult
from grader.i18n import _
from grader.intake import read_submission
from grader.jupyter.assignment import VERSIONS, Assignment, is_ours
from grader.pipeline.marker import Marker, choose_isolation
from grader.store.fingerprints import fingerprints
from grader.store.gradebook import open_gradebook
from grader.store.terms import with_file_doubts
from grader.submission import Source
from grader.text import one_line
from grader.versions import installed_versions

# In the course folder. It keeps each assignment's seed and cases.
STATE_FOLDER = "sa-grader"


class ConfinedAutograde(Autograde):  # type: ignore[misc]
    """Takes over our assignments. nbgrader still decides who is to be graded, and grades any other assignment."""

    course = Unicode("", help="The sa-grader course. Without one, nothing is taken over.").tag(config=True)
    trust_submissions = Bool(False, help="Run student code unconfined, with your own rights.").tag(
        config=True
    )

    def start(self) -> None:
        with ExitStack() as self._resources:
            try:
                # The address of the database may be relative.
                with chdir(self.coursedir.root):
                    self._graders = self._open_assignments() if self.course else {}
            except (UserError, MachineError) as error:
                self.log.error("%s", error)
                raise NbGraderException(str(error)) from error
            super().start()

    def init_notebooks(self) -> None:
        """A submission counts whatever its files are called."""
        ours = {
            folder: [str(Path(folder, f"{notebook}.ipynb")) for notebook in grader.assignment.notebooks]
            for name, grader in self._graders.items()
            for folder in glob.glob(self._format_source(name, self.coursedir.student_id))  # noqa: PTH207
        }
        if len(ours) < len(self._matching_folders()) or not ours:
            super().init_notebooks()
        self.assignments.update(ours)

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        """nbgrader skips whom it has graded. A class must not be graded under two sets of versions, though."""
        if super().init_destination(assignment_id, student_id):
            return True
        grader = self._graders.get(assignment_id)
        if not grader or student_id in self.coursedir.student_id_exclude.split(","):
            return False
        if outdated := grader.had_other_versions(student_id):
            self.log.warning(
                "Grading %s again after all: Python or a library has changed.", one_line(student_id)
            )
        return outdated

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        if assignment_id not in self._graders:
            super().init_assignment(assignment_id, student_id)
            return
        self.log.info("Grading %s", self._format_source(assignment_id, student_id))
        student = self._graders[assignment_id].grade(student_id, create=self.create_student)
        if student.reason or student.provisional:
            undecided = (result.feedback.text() for result in student.undecided)
            why = student.reason or next(undecided, "a flagged file may hold answers.")
            self.log.warning("%s needs a manual grade: %s", one_line(student_id), one_line(why))
        for note in student.files:
            if note.fate == "flagged":
                self.log.warning("%s", one_line(f"{student_id}, {note.path}: {note.reason}"))
        # So that nbgrader has none left to run.
        self.notebooks: list[str] = []

    def _matching_folders(self) -> list[str]:
        pattern = self._format_source(self.coursedir.assignment_id, self.coursedir.student_id)
        return glob.glob(pattern)  # noqa: PTH207

    def _open_assignments(self) -> dict[str, "_Grader"]:
        # The assignment's name may be a pattern.
        resources = (
            self.init_single_notebook_resources(str(Path(f, "any.ipynb"))) for f in self._matching_folders()
        )
        names = {resource["nbgrader"]["assignment"] for resource in resources}
        graders = {}
        for name in sorted(name for name in names if is_ours(self.coursedir, name)):
            course = load_course(Path(self.course))
            course.require_solutions()
            assignment = Assignment.open(self.coursedir, self.config, name, course)
            chosen = {
                n: nb for n, nb in assignment.notebooks.items() if fnmatch(n, self.coursedir.notebook_id)
            }
            if not chosen:
                raise UserError(f"{name} has no notebook named {self.coursedir.notebook_id}.")
            graders[name] = _Grader(
                replace(assignment, notebooks=chosen), self.trust_submissions, self._resources
            )
        return graders


class _Grader:
    """One assignment's warm marker and open gradebook."""

    def __init__(self, assignment: Assignment, trust: bool, resources: ExitStack) -> None:
        try:
            isolation = choose_isolation(trust)
        except UserError as error:
            hint = "With nbgrader, that option is configure(c, trust_submissions=True) in nbgrader_config.py."
            raise UserError(f"{error} {hint}") from error
        self.assignment, course, coursedir = assignment, assignment.course, assignment.coursedir
        self._versions = installed_versions(course)
        root = Path(coursedir.root)
        (root / STATE_FOLDER).mkdir(mode=0o770 if coursedir.groupshared else 0o700, exist_ok=True)
        with open_gradebook(root / STATE_FOLDER / assignment.name, create=True) as book:
            if book["seed"] is None:
                book["seed"] = secrets.randbits(128)
            self._marker = resources.enter_context(Marker(course, book.seed, isolation, [root]))
            checks = fingerprints(book, course)
            self._cases = book.cases(checks)
            for id in checks.keys() - self._cases.keys():
                self._cases[id] = self._marker.plan(id).requests
                book.save_cases(checks[id], self._cases[id])
        # Imported only now, so that nbgrader's other commands need not load the judge.
        from grader.jupyter.record import nbgrader_gradebook

        self._gradebook = resources.enter_context(nbgrader_gradebook(assignment))

    def had_other_versions(self, id: str) -> bool:
        """Whether `autograde` graded this student, and under other versions. Exported results name none."""
        for name in self.assignment.notebooks:
            with suppress(OSError, ValueError, LookupError):
                notebook = json.loads((self.assignment.autograded(id) / f"{name}.ipynb").read_bytes())
                if notebook["metadata"][VERSIONS] not in (None, self._versions):
                    return True
        return False

    def grade(self, id: str, *, create: bool) -> StudentResult:
        from grader.jupyter.record import record

        course = self.assignment.course
        course.activate()
        try:
            self._gradebook.find_student(id)
        except MissingEntry as error:
            if not create:
                raise NbGraderException(f"No student with ID '{id}' exists in the database") from error
        student = StudentResult(id, course.max_score)
        sources: dict[str, Source] = {}
        try:
            submission = read_submission(self.assignment.submitted(id), course, id)
            sources, student = (
                submission.sources,
                replace(student, reason=submission.problem, files=submission.files),
            )
            if not submission.problem:
                results = self._marker.mark(sources, [e.id for e in course.exercises], self._cases)
                student = with_file_doubts(replace(student, exercises=tuple(results)))
        except Exception as error:
            # nbgrader would drop this student, and then export a 0.
            student = replace(student, reason=_("The grader failed here: {error}.", error=error))
        try:
            record(self._gradebook, self.assignment, student, sources, self._versions)
        except Exception:
            # nbgrader goes on to the next student.
            self._gradebook.db.rollback()
            raise
        return student
