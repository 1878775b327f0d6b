"""Keeping track of what was exported, so that nobody uploads a file that the grades have moved on from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.grades import StudentResult
from grader.report.pack import pack_feedback
from grader.shell import command
from grader.store.gradebook import Gradebook
from grader.store.records import digest


def note_export(book: Gradebook, students: Sequence[StudentResult], target: Path, **options: object) -> None:
    """Remember that `grader export` with these options has written the target."""
    target = target.resolve()
    is_inside = target.parent == book.folder.resolve()
    if is_inside:
        _set_aside(target).unlink(missing_ok=True)
    export = {"options": options, "of": _contents(book, students, options)}
    earlier = book["exports"] or {}
    book["exports"] = {**earlier, target.name if is_inside else str(target): export}


def renew_exports(book: Gradebook, students: Sequence[StudentResult]) -> list[str]:
    """In the folder of results, pack old feedback again and rename old sheets. Gives lines that say so."""
    notes = []
    for name, path, options in list(_outdated(book, students)):
        if Path(name).is_absolute() or not path.is_file():
            continue
        if options.get("feedback"):
            pack_feedback(book.folder / "feedback", students, path, book["layout"])
            note_export(book, students, path, **options)
            notes.append(f"{path} was packed again. If you have uploaded it, upload it again.")
        else:
            path.replace(_set_aside(path))
            book["exports"] = {**book["exports"], name: {"options": options, "of": ""}}
            notes.append(f"{path} no longer holds the grades, and was renamed {_set_aside(path).name}.")
    return notes


def outdated_exports(book: Gradebook, students: Sequence[StudentResult]) -> dict[str, str]:
    """By each export that is out of date and still there, the command that renews it."""
    found = {}
    for _name, path, options in _outdated(book, students):
        if present := next((file for file in (path, _set_aside(path)) if file.exists()), None):
            target = None if options.get("nbgrader") else path.absolute()
            found[str(present)] = command(book.folder, "export", **options, to=target)
    return found


def _outdated(
    book: Gradebook, students: Sequence[StudentResult]
) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    for name, export in (book["exports"] or {}).items():
        if export["of"] != _contents(book, students, export["options"]):
            yield name, book.folder / name, export["options"]


def _contents(book: Gradebook, students: Sequence[StudentResult], options: Mapping[str, object]) -> str:
    """A digest of what such an export holds: a sheet has the final grades, and the others all of the feedback."""
    if options.get("sheet"):
        return digest(
            [(s.id, s.score, s.max_score) for s in students if s.score is not None and not s.provisional]
        )
    pages = book.pages()
    return digest([(student.id, pages[student.id]) for student in students])


def _set_aside(path: Path) -> Path:
    return path.parent / f"outdated-{path.name}"
