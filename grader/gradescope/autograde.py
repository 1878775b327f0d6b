"""What run_autograder runs: one submission in, and Gradescope's results.json out."""

import json
import site
import sys
from pathlib import Path
from typing import Any

from grader.course import Course, load_course
from grader.errors import UserError
from grader.grading.marker import Marker
from grader.i18n import _
from grader.intake import read_submission
from grader.results import ExerciseResult, StudentResult
from grader.run.launch import Isolation, require_confinement
from grader.store.fingerprints import digest


def autograde(root: Path) -> None:
    source, results = root / "source", root / "results"
    results.mkdir(exist_ok=True)
    course = load_course(source)
    submission = read_submission(root / "submission", course, "student")
    if submission.problem:
        # Without a score, Gradescope cannot take this for a zero.
        report: dict[str, Any] = {"output": _("Not graded. {reason}", reason=submission.problem)}
    else:
        # Students resubmit and read feedback, so changed code must meet new cases.
        seed = int(digest((source / "seed").read_text(), submission.digest)[:32], 16)
        with Marker(course, seed, _isolate([source, results]), [source, results]) as marker:
            exercises = marker.mark(submission.sources, [exercise.id for exercise in course.exercises])
            withheld = {e.id for e in exercises if marker.plan(e.id).provisional}
        report = _report(course, StudentResult(submission.id, course.max_score, tuple(exercises)), withheld)
        print(f"To repeat this run: grader grade SUBMISSION --seed {seed}")
    print(report["output"])
    report.update(output_format="text", visibility="visible", stdout_visibility="hidden")
    (results / "results.json").write_text(json.dumps(report), "utf-8")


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


def _report(course: Course, student: StudentResult, withheld: set[str]) -> dict[str, Any]:
    undecided = [result.id for result in student.exercises if result.status == "undecided"]
    output = _(course.title)
    if undecided:
        output = _(
            "The score is provisional. Ask your instructor to decide: {names}.", names=", ".join(undecided)
        )
    tests = [_test(n, result, result.id in withheld) for n, result in enumerate(student.exercises, 1)]
    if (
        all(result.is_machine_fault or result.status == "not started" for result in student.exercises)
        and undecided
    ):
        cause = next(result.feedback for result in student.exercises if result.is_machine_fault)
        return {"output": _("Not graded. {reason}", reason=cause)}
    return {"score": student.score, "output": output, "tests": tests, "extra_data": {"undecided": undecided}}


def _test(number: int, result: ExerciseResult, withheld: bool) -> dict[str, Any]:
    return {
        "name": result.id,
        "number": str(number),
        **({} if result.score is None else {"score": result.score}),
        "max_score": result.max_score,
        "status": "passed" if result.status == "passed" else "failed",
        "output": result.feedback or (_("Not started.") if result.status == "not started" else ""),
        "output_format": "text",
        # Where only a hidden check knows the answer, resubmitting must not reveal it.
        "visibility": "after_published" if withheld and result.status != "undecided" else "visible",
    }


if __name__ == "__main__":
    autograde(Path(sys.argv[1]))
