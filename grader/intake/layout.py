"""Whether a folder is one submission or a class, and which entries are whose."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, tee

from grader.course import Course
from grader.i18n import _
from grader.intake.clutter import clutter, is_course_copy, names_in, peek, tool_clutter
from grader.intake.code import is_code, module_named
from grader.intake.entries import Entry, Unreadable, unzip
from grader.intake.metadata import first_line, shown_time
from grader.intake.platforms import Download, named_alone, recognise
from grader.intake.sections import all_students, find_sections
from grader.intake.student import Student, merged, modules_in
from grader.intake.walk import MAX_BYTES, MAX_ZIP_INDEX, OTHER_ARCHIVE, Upload
from grader.submission import FileNote

ONE, FOLDERS = "one submission", "folders"
_MAX_CLASS_INDEX = 4 * MAX_ZIP_INDEX
_MAX_WRAPPERS = 3
_TIMESTAMP = "timestamp.txt"
_OF_NBGRADER = (
    "source",
    "release",
    "autograded",
    "feedback",
    "sa-grader",
    "gradebook.db",
    "nbgrader_config.py",
)

# Names that people give to a part of their own work, and to a whole class.
_PART = re.compile(
    r"(?:my[-_ ]?)?(?:exercises?|src|code|notebooks?|solutions?|answers?|submission$|work|handout|sa-grader.*"
    r"|homework|hw|assignment|lecture|lab|ps|part|problem|question|q|task|v|version|attempt"
    r"|old|new|final|backup|draft|copy|作业|代码)[-_ \d()]*",
    re.IGNORECASE,
)
_CLASS = re.compile(r"(?:class|submissions|submitted|students)[-_ \d()]*", re.IGNORECASE)
_PAPERWORK = re.compile(r"readme.*|index\.html|.*\.(?:csv|xlsx?|md|json|toml|ya?ml|log)", re.IGNORECASE)


@dataclass
class Layout:
    name: str
    students: list[Student]
    strays: list[FileNote] = field(default_factory=list)


def find_layout(root: Entry, course: Course) -> Layout:
    """The students under the root, who may be none. Raises Unreadable if the root cannot be opened."""
    layout = _find_layout(root, course, 0)
    student = named_alone(root)
    if student is None or _is_part_name(student.name, course):
        return layout
    # One late file, or a repaired folder, whose own folders are not students.
    is_class = layout.name not in (ONE, FOLDERS) or _has_three_workers(layout, course)
    return layout if is_class else Layout(ONE, [student])


def _has_three_workers(layout: Layout, course: Course) -> bool:
    held = (modules_in(s.uploads[0].entry, course, first_only=True) for s in layout.students)
    return len(list(islice(filter(None, held), 3))) == 3


def _find_layout(root: Entry, course: Course, wrappers: int) -> Layout:
    alone = Layout(ONE, [Student(_id(root), uploads=[Upload(root)])])
    if root.kind != "folder" and not root.is_zip:
        return alone if root.kind == "file" and is_code(root.name, course) else Layout(ONE, [])
    folder = unzip(root, MAX_BYTES, _MAX_CLASS_INDEX)[0] if root.is_zip else root
    children = folder.children()
    names = {child.name for child in children}
    if is_course_copy(names) or "course.toml" in names:
        return alone
    ignored = {child: reason for child in children if (reason := _no_student(child, course))}
    entries = [child for child in children if child not in ignored]
    layout = _layout_of(root, entries, course, wrappers)
    if layout is None:
        return alone
    layout.strays += [FileNote(child.name, "ignored", reason) for child, reason in ignored.items()]
    return layout


def _layout_of(root: Entry, entries: list[Entry], course: Course, wrappers: int) -> Layout | None:
    """How these entries divide into students. None if they are all one student's."""
    names = {entry.name for entry in entries}
    bundles = [entry for entry in entries if _is_bundle(entry)]
    loose = [e for e in entries if not _is_bundle(e) and modules_in(e, course, first_only=True)]
    if (download := recognise(entries)) and _is_convincing(download, course):
        students, notes = download.students()
        # Such as work that came by email, which the instructor put beside the rest.
        added = [e for e in download.others if _is_bundle(e) and modules_in(e, course, first_only=True)]
        strays = [_stray(entry) for entry in download.others if entry not in added]
        return Layout(download.platform.name, _with_bundles(students, added), notes + strays)

    is_nbgrader_course = "submitted" in names and names & {"nbgrader_config.py", "source", "release"}
    wrapped = [entry for entry in bundles if entry.name == "submitted"] if is_nbgrader_course else bundles
    if len(wrapped) == 1 and wrappers < _MAX_WRAPPERS and not clutter(wrapped[0], names):
        inner = _wrapped_class(root, wrapped[0], course, wrappers)
        if inner and not (loose and inner.name == FOLDERS):
            beside = [_stray(entry) for entry in entries if entry is not wrapped[0]]
            inner.strays += [
                replace(note, fate="ignored") if is_nbgrader_course and note.path in _OF_NBGRADER else note
                for note in beside
            ]
            return inner

    if not loose and not _is_nbgrader(root, bundles) and (layout := _of_sections(entries, course, wrappers)):
        return layout
    if bundles and _is_class(root, bundles, loose, course):
        layout = Layout(
            FOLDERS, _with_bundles([], bundles), [_stray(e) for e in entries if not _is_bundle(e)]
        )
        return _as_nbgrader(layout, course) if _is_nbgrader(root, bundles) else layout
    has_work = loose or bundles or any(e.kind == "refused" or is_code(e.name, course) for e in entries)
    return None if has_work else Layout(ONE, [])


def _of_sections(entries: list[Entry], course: Course, wrappers: int) -> Layout | None:
    inner: dict[Entry, Layout] = {}

    def students_in(entry: Entry) -> list[Student]:
        with suppress(Unreadable):
            inner[entry] = _find_layout(entry, course, wrappers + 1)
            return [] if inner[entry].name == ONE else inner[entry].students
        return []

    bundles = [entry for entry in entries if _is_bundle(entry)]
    if len(bundles) < 2 or wrappers >= _MAX_WRAPPERS:
        return None
    if not (sections := find_sections(bundles, students_in, course)):
        return None
    rest = [entry for entry in entries if entry not in sections]
    added = [
        entry for entry in rest if _is_bundle(entry) and modules_in(entry, course, first_only=True) != set()
    ]
    strays = [_stray(entry) for entry in rest if entry not in added]
    strays += [replace(note, path=f"{e.name}/{note.path}") for e in sections for note in inner[e].strays]
    kinds = {inner[entry].name for entry in sections}
    return Layout(
        kinds.pop() if len(kinds) == 1 else FOLDERS, _with_bundles(all_students(sections), added), strays
    )


def _is_convincing(download: Download, course: Course) -> bool:
    """Whether this is really a download. Names may fit by chance, as figure_1_2_a.png fits Canvas."""

    def may_be_work(entry: Entry) -> bool:
        return _is_bundle(entry) or is_code(entry.name, course)

    # 20240924-backup/ is no Chaoxing student.
    if not download.platform.folders and all(
        item.entry.kind == "folder" and _is_part_name(item.name, course) for item in download.items
    ):
        return False
    fitting = sum(may_be_work(item.entry) for item in download.items)
    others = [entry for entry in download.others if may_be_work(entry)]
    own = sum(not _is_bundle(entry) or _is_part(entry, course) for entry in others)
    return fitting >= len(others) - own and (fitting > own or not own)


def _wrapped_class(root: Entry, only: Entry, course: Course, wrappers: int) -> Layout | None:
    try:
        inner = _find_layout(only, course, wrappers + 1)
    except Unreadable:
        return None
    if inner.name == FOLDERS and not _CLASS.fullmatch(_id(only)):
        # In class/ada/, the folders are Ada's.
        is_student = _CLASS.fullmatch(root.name) and not _is_part(only, course)
        if is_student or len(inner.students) == 1:
            return None
    return None if inner.name == ONE else inner


def _is_class(root: Entry, bundles: list[Entry], loose: list[Entry], course: Course) -> bool:
    names = {entry.name for entry in bundles}
    parts = [entry for entry in bundles if _is_part(entry, course) and not clutter(entry, names)]
    # Two who have work make a class, and then the other folders need not be opened.
    searched, people = tee(e for e in bundles if not _is_part(e, course) and not clutter(e, names))
    working = list(islice((e for e in searched if modules_in(e, course, first_only=True) != set()), 2))
    if len(working) == 2 or (_CLASS.fullmatch(_id(root)) and (working or not loose)):
        return True
    held = [modules_in(entry, course) or set() for entry in parts[:10]]
    if any(held):
        # One student may keep two copies of a module. Three, in v1/, v2/ and v3/, are graded one by one.
        return not loose and any(sum(module in own for own in held) > 2 for module in course.modules)
    if loose:
        # One file that repeats a module of the folder beside it is a stray. More would be the work itself.
        repeated = modules_in(loose[0], course) or set()
        folders = [entry for entry in working if entry.kind == "folder"]
        return len(loose) == 1 and any(repeated & (modules_in(entry, course) or set()) for entry in folders)
    # Zipping a folder puts that folder at the top, and the zip's name says more than the folder's.
    return len(list(people)) > (1 if root.is_zip else 0)


def _is_nbgrader(root: Entry, bundles: list[Entry]) -> bool:
    return root.name == "submitted" or any(
        _TIMESTAMP in names_in(assignment) for student in bundles[:20] for assignment in peek(student)
    )


def _as_nbgrader(layout: Layout, course: Course) -> Layout:
    contents = [
        peek(student.uploads[0].entry) if len(student.uploads) == 1 else [] for student in layout.students
    ]
    chosen = _assignments([entry for inside in contents for entry in _folders(inside)], course)
    for student, inside in zip(layout.students, contents, strict=True):
        ours = [entry for entry in _folders(inside) if entry.name in chosen]
        other = [entry for entry in _folders(inside) if entry not in ours]
        if other:
            student.uploads = [Upload(entry) for entry in inside if entry not in other]
            student.notes = [FileNote(entry.name, "ignored", _("another assignment")) for entry in other]
        stamps = [entry for entry in peek(ours[0]) if entry.name == _TIMESTAMP] if len(ours) == 1 else []
        student.submitted_at = shown_time(first_line(stamps[0])) if stamps else None
    return replace(layout, name="nbgrader")


def _folders(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.kind == "folder" and not tool_clutter(entry)]


def _assignments(folders: list[Entry], course: Course) -> set[str]:
    """The names of the assignments to read. A renamed one, or a second homework, is known by its modules."""

    def holds_set_work(name: str) -> bool:
        found = (modules_in(entry, course) for entry in folders if entry.name == name)
        return any(held and not held.isdisjoint(course.modules) for held in found)

    names = {entry.name for entry in folders}
    if holds_set_work(course.name):
        return {course.name}
    with_set_work = set(filter(holds_set_work, names))
    # Where nothing that is set was found, each student is told what their own files lack.
    return with_set_work or names & {course.name} or names


def _with_bundles(students: list[Student], bundles: list[Entry]) -> list[Student]:
    return merged([*students, *(Student(_id(entry), uploads=[Upload(entry)]) for entry in bundles)])


def _is_bundle(entry: Entry) -> bool:
    """Whether it could be all of one student's work: a folder, an archive or a link to a folder."""
    if entry.kind == "file":
        return entry.is_zip or bool(OTHER_ARCHIVE.search(entry.name))
    return entry.kind == "folder" or not re.search(r"[./]", entry.name.removesuffix(".zip"))


def _is_part(entry: Entry, course: Course) -> bool:
    return _is_part_name(_id(entry), course)


def _is_part_name(name: str, course: Course) -> bool:
    return bool(_PART.fullmatch(name)) or name.startswith(course.name) or module_named(name, course) == name


def _no_student(entry: Entry, course: Course) -> str | None:
    if reason := tool_clutter(entry):
        return reason
    # A student who forges these files must not vanish from the list.
    is_output = {"results.json", "grades.csv", "feedback"} <= names_in(entry)
    if is_output and modules_in(entry, course, first_only=True) == set():
        return _("the output of an earlier run")
    return None


def _id(entry: Entry) -> str:
    stem = re.sub(r"(?i)\.(?:zip|py|ipynb)$", "", OTHER_ARCHIVE.sub("", entry.name))
    return (entry.name if entry.kind == "folder" else stem) or "submission"


def _stray(entry: Entry) -> FileNote:
    reason = entry.fault or _("belongs to no student")
    return FileNote(entry.name, "ignored" if _PAPERWORK.fullmatch(entry.name) else "flagged", reason)
