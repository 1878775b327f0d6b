"""From what one student handed in to a Submission that accounts for every file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from grader.course import Course
from grader.i18n import _
from grader.intake.choose import Choice
from grader.intake.code import CodeFile
from grader.intake.entries import Entry, Unreadable
from grader.intake.walk import Refused, Upload, Walk
from grader.submission import FileNote, Source, Submission


@dataclass
class Student:
    """Where one student's work lies. None of it has been read yet."""

    id: str
    name: str = ""
    uploads: list[Upload] = field(default_factory=list)
    earlier: list[Upload] = field(default_factory=list)  # attempts that a later one replaced
    notes: list[FileNote] = field(default_factory=list)  # on files that are not to be read
    submitted_at: str | None = None
    late: bool | None = None


def read_student(student: Student, course: Course) -> Submission:
    submission = Submission(student.id, student.name, submitted_at=student.submitted_at, late=student.late)
    walk = Walk(course)
    try:
        choice = Choice(course, list(walk.code_files(_unwrapped(student.uploads))))
    except Refused as refusal:
        problem = _(
            "Refused: {path} {fault}. Ask for the module files alone, and grade again.",
            path=refusal.path,
            fault=refusal.fault,
        )
        notes = [FileNote(_path(upload), "flagged", problem) for upload in student.uploads]
        notes += [FileNote(_path(upload), "ignored", _("an earlier attempt")) for upload in student.earlier]
        return replace(submission, files=(*notes, *student.notes), problem=problem)
    notes = [*walk.notes, *student.notes, *(_earlier_note(upload, choice) for upload in student.earlier)]
    reason = _ambiguity(choice) or _unread_work(choice, walk) or _no_work(choice, walk)
    notes += [_code_note(file, choice, graded=reason is None) for file in choice.files]
    sources = {name: Source("/".join(file.parts), file.text) for name, file in choice.sources.items()}
    return replace(
        submission,
        sources={} if reason else sources,
        files=tuple(sorted(notes, key=lambda note: note.path)),
        problem=reason,
    )


def modules_in(entry: Entry, course: Course, *, first_only: bool = False) -> set[str] | None:
    """The modules that an entry seems to hold, or None if it would be refused."""
    modules: set[str] = set()
    walk = Walk(course)
    try:
        for file in walk.code_files([Upload(entry)]):
            modules |= {e.module for e in course.offered if e.name in file.defined or e.module == file.module}
            if modules and first_only:
                break
    except Refused:
        return None
    return modules | {module for _note, module in walk.unread if module}


def _unwrapped(uploads: list[Upload]) -> list[Upload]:
    """Paths start inside the student's own folder, which is theirs whatever it is called."""
    inside = []
    for upload in uploads:
        if upload.entry.kind != "folder":
            inside.append(upload)
            continue
        prefix = f"{_path(upload)}/" if len(uploads) > 1 else ""
        try:
            inside += [Upload(child, prefix) for child in upload.entry.children()]
        except Unreadable as error:
            raise Refused(_path(upload), str(error)) from error
    return inside


def _ambiguity(choice: Choice) -> str | None:
    sentences = [
        _(
            "There are different copies of {module}: {paths}.",
            module=name,
            paths=_some(f.path for f in copies),
        )
        for name, copies in choice.rivals.items()
        if choice.matters(name)
    ]
    if not sentences:
        return None
    return " ".join([*sentences[:10], _("Remove all but the one that should count, and grade again.")])


def _unread_work(choice: Choice, walk: Walk) -> str | None:
    """A file that could not be read must not turn into "not started"."""
    for note, module in walk.unread:
        modules = [module] if module else choice.functions
        if not any(map(choice.is_answered, modules)) and (not module or choice.matters(module)):
            return _(
                "{path} {fault}. Replace it with a readable copy, or remove it, and grade again.",
                path=note.path,
                fault=note.reason,
            )
    return None


def _no_work(choice: Choice, walk: Walk) -> str | None:
    if choice.sources or choice.rivals:
        return None
    paths = [*(file.path for file in choice.files), *(note.path for note in walk.notes)]
    if not paths:
        return _("No file was handed in.")
    return _(
        "No file holds the course's exercises: {paths}. Ask for the module files, such as {example}.py.",
        paths=_some(paths),
        example=choice.course.exercises[0].module,
    )


def _code_note(file: CodeFile, choice: Choice, graded: bool) -> FileNote:
    for name, copies in choice.rivals.items():
        if file in copies:
            return FileNote(
                file.path, "flagged", _("one of several different copies of {module}", module=name)
            )
    if file in choice.sources.values():
        if graded:
            return FileNote(file.path, "graded")
        return FileNote(file.path, "ignored", _("waits until the submission can be graded"))
    reason = choice.passed_over.get(file) or _("holds no answer, and no answer imports it")
    return FileNote(file.path, "flagged" if file in choice.doubtful else "ignored", reason)


def _earlier_note(upload: Upload, choice: Choice) -> FileNote:
    unanswered = {module for module in choice.course.modules if not choice.is_answered(module)}
    if unanswered and (lost := unanswered & (modules_in(upload.entry, choice.course) or set())):
        reason = _("an earlier attempt, with {modules}, which the latest lacks", modules=_some(sorted(lost)))
        return FileNote(_path(upload), "flagged", reason)
    return FileNote(_path(upload), "ignored", _("an earlier attempt"))


def _path(upload: Upload) -> str:
    return upload.prefix + upload.entry.name


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:6]) + (", …" if len(listed) > 6 else "")
