"""What a child is asked to load: one module of a student's work, read in one way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.course import Course
from grader.run.signatures import Signatures, course_signatures
from grader.submission import Source

# A top-level statement: its module, and its index among that module's statements.
StatementId = tuple[str, int]


@dataclass(frozen=True)
class Reading:
    """A way to read a student's files. The default is Python's, and each field is a rescue (docs/loading.md)."""

    # Stop at this statement of the module: the exercise's test cell.
    end: int | None = None
    # Leave out trial code, and evaluate no annotation.
    lean: bool = False
    # Let an error in an imported file reach the code that imports it, which may be waiting to catch it.
    strict: bool = False
    # Leave out what loops only print or plot. It is tried when a long run did not fit the limits.
    quiet: bool = False
    # Give each of these statements, which the exercise needs, the whole module's time.
    patient: tuple[StatementId, ...] = ()
    # Give each of these names back the value that the statement took from it.
    undo: tuple[tuple[str, int, str], ...] = ()


@dataclass(frozen=True)
class Job:
    module: str
    sources: Mapping[str, Source]
    exercises: Sequence[str]  # the ids of all the course's
    libraries: Sequence[str]
    support: Sequence[str]
    signatures: Mapping[str, Signatures]  # of the references, by exercise id
    reading: Reading = field(default_factory=Reading)
    # Statements that stopped an earlier child, each with the reason.
    skip: Mapping[StatementId, str] = field(default_factory=dict)

    @property
    def own_exercises(self) -> list[str]:
        return [id for id in self.exercises if id.startswith(f"{self.module}.")]


def job_for(course: Course, sources: Mapping[str, Source], module: str, reading: Reading) -> Job:
    libraries = (*course.libraries, *(("pylab", "mpl_toolkits") if "matplotlib" in course.libraries else ()))
    ids = [exercise.id for exercise in course.offered]
    return Job(module, dict(sources), ids, libraries, course.support, course_signatures(course), reading)
