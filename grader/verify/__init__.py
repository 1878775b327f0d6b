"""`grader verify`: read a course's files for faults, try answers against its checks, and solve its handout."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from grader.course import Course, Exercise
from grader.errors import UserError, running_course_code
from grader.pipeline.marker import Marker, choose_isolation
from grader.pipeline.pool import Pool
from grader.run.launch import core_count
from grader.text import count, visible
from grader.verify.answers import known_answers, try_answers, with_body
from grader.verify.files import faults_in_files
from grader.verify.findings import Finding
from grader.verify.handout import solve_handout
from grader.verify.lists import faults_in_lists

__all__ = ["known_answers", "verify", "with_body"]


def verify(
    course: Course, exercises: Sequence[Exercise], seed: int, jobs: int | None, *, trust: bool
) -> bool:
    """Print each fault, and say whether there were none."""
    # These are quick to find, and each would make many of the trials below fail for the same reason.
    if faults := [*faults_in_files(course)] or [*faults_in_lists(course, exercises)]:
        return _report(faults, "No answer is tried until the course's files are right.")
    start = partial(Marker, course, seed, choose_isolation(trust))
    with Pool(course, min(jobs or core_count(), len(exercises) + 1), start) as pool:
        findings = [found for part in pool.map(_try, exercises, [None, *exercises]) for found in part]
    # A reference that fails its checks fails them in the handout too.
    faults = sorted(f.fault for f in findings if f.fault and f.kind != "handout")
    faults = faults or [f.fault for f in findings if f.fault]
    tried = Counter(finding.kind for finding in findings if finding.kind)
    summary = ", ".join(f"{kind} ({number})" for kind, number in sorted(tried.items()))
    for note in sorted(finding.note for finding in findings if finding.note):
        print(visible(note), end="\n\n")
    return _report(faults, f"Tried on {count(len(exercises), 'exercise')}: {summary}.")


def _try(marker: Marker, exercises: Sequence[Exercise], exercise: Exercise | None) -> list[Finding]:
    """One worker's job: an exercise, or with None the handout."""
    try:
        with running_course_code():
            return [*try_answers(marker, exercise)] if exercise else solve_handout(marker.course, exercises)
    except UserError as error:
        return [Finding("", f"{exercise.id}: {error}") if exercise else Finding("handout", str(error))]


def _report(faults: Sequence[str], summary: str) -> bool:
    faults = list(dict.fromkeys(faults))
    for fault in faults:
        print(visible(fault), end="\n\n")
    print(summary)
    print(f"{count(len(faults), 'fault')}." if faults else "The course is sound.")
    return not faults
