"""Intake: from a folder to each student's sources."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.submission import FileNote, Source, Submission, decode_source


@dataclass(frozen=True)
class Intake:
    layout: str
    strays: list[FileNote]
    _folders: list[Path]
    _course: Course

    def __len__(self) -> int:
        return len(self._folders)

    def __iter__(self) -> Iterator[Submission]:
        return (read_submission(folder, self._course, folder.name) for folder in self._folders)


def read_submissions(path: Path, course: Course, *, skip: Path | None = None) -> Intake:
    path = path.resolve()
    if not path.is_dir() or not any(path.iterdir()):
        raise UserError(f"{path} holds no submission.")
    folders = sorted(p for p in path.iterdir() if p.is_dir() and p != (skip and skip.resolve()))
    if not folders or (path / "exercises").is_dir():
        return Intake("one submission", [], [path], course)
    return Intake("folders", [], folders, course)


def read_submission(path: Path, course: Course, id: str) -> Submission:
    modules = {exercise.module for exercise in course.offered}
    sources = {
        file.stem: Source(file.relative_to(path).as_posix(), decode_source(file.read_bytes()))
        for file in sorted(path.rglob("*.py"), key=lambda file: -len(file.parts))
        if file.stem in modules
    }
    files = tuple(FileNote(source.path, "graded") for source in sources.values())
    return Submission(id, sources=sources, files=files, problem=None if sources else "No module was found.")
