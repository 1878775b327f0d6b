"""What `grader grade` was asked to do."""

import os
from dataclasses import dataclass
from pathlib import Path

from grader.shell import command


@dataclass(frozen=True)
class Request:
    out: Path
    path: Path | None = None  # None to grade only the work that the gradebook holds
    student: str | None = None  # whose work the path is, or whose to take from it
    roster: Path | None = None
    seed: int | None = None
    jobs: int | None = None
    trust: bool = False
    regrade: bool = False
    same_assignment: bool = False
    similarity: bool | None = None  # None to do as the run before did
    earlier: tuple[Path, ...] = ()  # results of other classes to compare with
    # The options that chose the course.
    course: Path | None = None
    settings: Path | None = None

    @property
    def origin(self) -> str:
        """Where the work came from, as the gradebook remembers it."""
        return os.path.realpath(self.path) if self.path else ""

    @property
    def is_one_file(self) -> bool:
        return bool(self.path and self.path.is_file() and self.path.suffix.lower() != ".zip")

    @property
    def command(self) -> str:
        paths = {"roster": self.roster, "course": self.course, "settings": self.settings}
        return command(
            self.out,
            "grade",
            self.path and self.path.absolute(),
            student=self.student,
            **{option: path and path.absolute() for option, path in paths.items()},
            seed=self.seed,
            trust_submissions=self.trust,
            same_assignment=self.same_assignment,
        )
