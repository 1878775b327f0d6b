"""From what one student handed in to a Submission that accounts for every file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from grader.course import Course
from grader.i18n import _
from grader.intake.choose import Choice, some
from grader.intake.entries import Entry, Unreadable
from grader.intake.ipynb import text_cell_remarks
from grader.intake.names import Names
from grader.intake.notes import CHOOSE, REPLACE, file_notes, lost_modules
from grader.intake.walk import Refused, Upload, Walk, is_unpacked_as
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
    platform: str = ""  # whose download gave the id
    group: str = ""


def merged(students: Iterable[Student]) -> list[Student]:
    """One student for each id, with the files of all who have that id."""
    by_id: dict[str, Student] = {}
    for student in students:
        if first := by_id.get(student.id):
            student = replace(
                first,
                uploads=list(dict.fromkeys(first.uploads + student.uploads)),
                earlier=first.earlier + student.earlier,
                notes=first.notes + student.notes,
            )
        by_id[student.id] = student
    return list(by_id.values())


def read_student(student: Student, course: Course, choices: Sequence[str] = ()) -> Submission:
    """Read one student's files. `choices` name those that the instructor says count, the latest last."""
    submission = Submission(
        student.id, student.name, submitted_at=student.submitted_at, late=student.late, group=student.group
    )
    walk = Walk(course)
    attempts = {upload.path: upload for upload in student.earlier}
    try:
        files = list(walk.code_files(_unwrapped(student.uploads)))
        revived = {
            name: list(walk.code_files(_unwrapped([attempts.pop(name)], keep_name=True)))
            for name in choices
            if name in attempts
        }
    except Refused as refusal:
        return _refused(submission, student, refusal)
    files += [file for attempt in revived.values() for file in attempt]
    names = Names(files)
    meant = {name: revived.get(name) or list(filter(None, [names.find(name)])) for name in choices}
    chosen = {file: rank for rank, name in enumerate(choices, start=1) for file in meant[name]}
    choice = Choice(course, files, walk.others, chosen)
    problem, remedy = _ambiguity(choice) or _unread_work(choice, walk) or _no_work(choice, walk) or (None, "")
    notes = [
        *walk.notes,
        *student.notes,
        *file_notes(choice, walk, names, graded=problem is None),
        *(_earlier_note(upload, choice) for upload in attempts.values()),
        *(_lost_choice(name) for name in meant if not any(map(choice.is_candidate, meant[name]))),
    ]
    return replace(
        submission,
        sources={} if problem else _sources(choice, walk),
        files=tuple(sorted(notes, key=lambda note: note.path)),
        problem=problem,
        remedy=remedy,
    )


def modules_in(entry: Entry, course: Course, *, first_only: bool = False) -> set[str] | None:
    """The modules that an entry seems to hold, or None if it cannot be opened."""
    modules: set[str] = set()
    walk = Walk(course)
    try:
        for file in walk.code_files([Upload(entry)]):
            modules |= {e.module for e in course.offered if e.name in file.defined or e.module == file.module}
            if modules and first_only:
                break
    except Refused:
        return None
    modules |= {file.module for file in walk.unread if file.module}
    is_closed = any(file.entry.is_zip or file.entry.kind == "folder" for file in walk.unread)
    return None if is_closed and not modules else modules


def _unwrapped(uploads: list[Upload], *, keep_name: bool = False) -> list[Upload]:
    """The uploads with each folder replaced by its contents, so that its name is never taken for clutter."""
    folders = [upload for upload in uploads if upload.entry.kind == "folder"]
    inside = []
    for upload in uploads:
        if upload.entry.kind != "folder":
            is_repaired = any(is_unpacked_as(upload.path, folder.path) for folder in folders)
            inside.append(replace(upload, is_repaired=is_repaired))
            continue
        prefix = f"{upload.path}/" if keep_name or len(uploads) > 1 else ""
        try:
            inside += [Upload(child, prefix) for child in upload.entry.children()]
        except Unreadable as error:
            raise Refused(upload.path, str(error)) from error
    return inside


def _sources(choice: Choice, walk: Walk) -> dict[str, Source]:
    sources = {
        key: Source("/".join(file.parts), choice.along.texts[key]) for key, file in choice.along.files.items()
    }
    for file in (file for file in choice.files if file.in_text_cells):
        for module in choice.modules:
            remarks = text_cell_remarks(file, choice.functions[module] - choice.answered)
            sources[module] = replace(sources[module], remarks=sources[module].remarks | remarks)
    # A file that could not be read must not turn into "not started".
    for module, unread in lost_modules(choice, walk).items():
        sources[module] = Source("/".join(unread.parts), "", unread.sentence)
    return sources


def _refused(submission: Submission, student: Student, refusal: Refused) -> Submission:
    problem = _("Refused: {path} {fault}.", path=refusal.path, fault=refusal.fault)
    remedy = "Ask for the module files alone, and grade again."
    notes = [FileNote(upload.path, "flagged", problem, remedy, "unreadable") for upload in student.uploads]
    notes += [FileNote(upload.path, "ignored", _("an earlier attempt")) for upload in student.earlier]
    return replace(submission, files=(*notes, *student.notes), problem=problem, remedy=remedy)


# Each of the next three gives a reason why nothing can be graded, and its remedy.


def _ambiguity(choice: Choice) -> tuple[str, str] | None:
    sentences = [
        _("There are different copies of {module}: {paths}.", module=name, paths=some(f.path for f in copies))
        for name, copies in choice.rivals.items()
        if choice.matters(name)
    ]
    return (" ".join(sentences[:10]), CHOOSE) if sentences else None


def _unread_work(choice: Choice, walk: Walk) -> tuple[str, str] | None:
    if not walk.unread or any(map(choice.is_answered, choice.functions)):
        return None
    lost = (file for file in walk.unread if not file.module or choice.matters(file.module))
    return next(((file.sentence, REPLACE) for file in lost), None)


def _no_work(choice: Choice, walk: Walk) -> tuple[str, str] | None:
    if choice.modules or choice.rivals:
        return None
    paths = [file.path for file in (*choice.files, *walk.others, *walk.unread)]
    paths += [note.path for note in walk.notes]
    if not paths:
        return _("No file was handed in."), ""
    remedy = f"Ask for the module files, such as {choice.course.exercises[0].module}.py."
    return _("No file holds the course's exercises: {paths}.", paths=some(paths)), remedy


def _earlier_note(upload: Upload, choice: Choice) -> FileNote:
    unanswered = {module for module in choice.functions if not choice.is_answered(module)}
    lost = unanswered and unanswered & (modules_in(upload.entry, choice.course) or set())
    if needed := sorted(lost.intersection(choice.course.modules)):
        reason = _("an earlier attempt, with {modules}, which the latest lacks", modules=some(needed))
        return FileNote(upload.path, "flagged", reason, "Choose it if it should count.", "copy", upload.path)
    unset = choice.unset({name for module in lost for name in choice.functions[module]})
    return FileNote(upload.path, "ignored", _("an earlier attempt"), choice=upload.path, unset=unset)


def _lost_choice(name: str) -> FileNote:
    reason = _("was chosen as the file that counts, but no single file of this name holds answers now")
    return FileNote(name, "flagged", reason, "Choose again, or withdraw the choice.", "choice")
