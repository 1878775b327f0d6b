"""What run_autograder runs: one submission in, and Gradescope's results.json out."""

import json
import site
import sys
import traceback
from pathlib import Path

from grader.course import Course, load_course
from grader.errors import UserError
from grader.grades import StudentResult
from grader.gradescope.report import Report, graded, not_graded
from grader.i18n import _
from grader.intake import read_submission
from grader.pipeline.marker import Marker
from grader.run.launch import Isolation, require_confinement
from grader.store.records import digest
from grader.store.terms import with_file_doubts
from grader.text import points
from grader.versions import describe_versions, installed_versions


def autograde(root: Path) -> None:
    results = root / "results" / "results.json"
    results.parent.mkdir(exist_ok=True)
    course = load_course(root / "source")
    # This stands if the run is killed, as it is when the container runs out of memory.
    unfinished = not_graded(_("The grader was stopped before it finished. Tell your instructor."))
    results.write_text(json.dumps(unfinished), "utf-8")
    try:
        report = _grade(root, course)
    except Exception:
        # Only the log, which students do not see, gets the cause: it may quote a hidden check.
        traceback.print_exc()
        report = unfinished
    print(report["output"])
    results.write_text(json.dumps(report), "utf-8")


def _grade(root: Path, course: Course) -> Report:
    submission = read_submission(root / "submission", course, "student")
    if submission.problem:
        print(submission.remedy)
        return not_graded(submission.problem)
    # Students resubmit and read feedback, so changed code must meet new cases.
    secret = (root / "source" / "seed").read_text()
    code = sorted((module, source.problem or source.text) for module, source in submission.sources.items())
    seed = int(digest(secret, code)[:32], 16)
    settings = " --settings SETTINGS" if course.has_settings else ""
    print(f"To repeat this run: grader grade SUBMISSION --seed {seed}{settings}")
    print("For a course of your own, add --course DIR.")
    print(f"Under these versions: {describe_versions(installed_versions(course))}", flush=True)

    private = [root / "source", root / "results"]
    ids = [exercise.id for exercise in course.exercises]
    with Marker(course, seed, _isolate(private), private) as marker:
        marker.expect(submission.sources)
        withheld = [id for id in ids if marker.plan(id).provisional]
        # These go last, or an exercise that calls one would say whether to fix that one first.
        order = sorted(ids, key=withheld.__contains__)
        # No second lane: the container has memory for only one child at its limit.
        marked = marker.mark(submission.sources, order)
    student = StudentResult(
        submission.id,
        course.out_of,
        tuple(sorted(marked, key=lambda result: ids.index(result.id))),
        files=submission.files,
        scaled_from=None if course.out_of == course.max_score else course.max_score,
    )
    print(f"Score: {points(student.score or 0)} out of {points(student.max_score)}")
    return graded(course, with_file_doubts(student), withheld)


def _isolate(private: list[Path]) -> Isolation:
    """Landlock where the kernel has it. Elsewhere, an unprivileged user who is shut out of every secret."""
    try:
        require_confinement()
    except UserError:
        folders = {
            *sys.path,
            *site.getsitepackages([sys.prefix, sys.base_prefix]),
            site.getusersitepackages(),
        }
        for folder in (*private, *(Path(folder, "grader", "bundled") for folder in folders)):
            if folder.is_dir():
                folder.chmod(0o700)
        return "user"
    return "landlock"


if __name__ == "__main__":
    autograde(Path(sys.argv[1]))
