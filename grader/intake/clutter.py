"""What comes along with a student's work but is no part of it."""

import re
from collections.abc import Collection

from grader.course import ARCHIVE
from grader.i18n import _
from grader.intake.entries import Entry, Unreadable

_MADE_BY_TOOLS = re.compile(
    r"\.(?!\./).*|~\$.*|__MACOSX|__pycache__|node_modules|venv|(?:site|dist)-packages|.*\.(?:egg|dist)-info"
    r"|Thumbs\.db|desktop\.ini"
)
_ENVIRONMENT_FOLDERS = {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}
_COURSE_FOLDERS = {"checks", "lessons", "locale", "hidden", "catalogue"}
_BESIDE_THE_STUBS = {"__init__.py", "course.toml", "settings.toml", "figures.py", "slips.py", "hints"}
_PAPERS_OF_THE_COURSE = {"README.md", "CHANGELOG.md"}
# A checkout's examples and tests hold right answers too.
_BESIDE_THE_ENGINE = {"benchmarks", "build", "dist", "docs", "examples", "scripts", "tests"}


def tool_clutter(entry: Entry) -> str | None:
    """Why an entry is left unopened wherever it lies, if it is."""
    if _MADE_BY_TOOLS.fullmatch(entry.name):
        return _("made by a tool or the system")
    inside = names_in(entry)
    if inside & {"pyvenv.cfg", "conda-meta"} and not any(
        name == "exercises" or name.endswith((".py", ".ipynb")) for name in inside
    ):
        return _("a Python environment")
    return None


def clutter(entry: Entry, siblings: Collection[str]) -> str | None:
    """Why an entry of one student's folder is left unopened, if it is."""
    if reason := tool_clutter(entry):
        return reason
    if "pyvenv.cfg" in siblings and entry.name.lower() in _ENVIRONMENT_FOLDERS:
        return _("a Python environment")
    return _("part of the course, not the student's work") if _is_the_courses(entry, siblings) else None


def _is_the_courses(entry: Entry, siblings: Collection[str]) -> bool:
    if entry.name in _BESIDE_THE_STUBS:
        return "course.toml" in siblings
    if entry.name == "grader.py":
        return ARCHIVE in siblings
    if entry.name in _PAPERS_OF_THE_COURSE:
        return "exercises" in siblings and ("conftest.py" in siblings or is_course_copy(siblings))
    return entry.kind == "folder" and bool(
        entry.name in _COURSE_FOLDERS
        or (entry.name == "grader" and names_in(entry) & {"__init__.py", "course.py"})
        or (entry.name == "solutions" and names_in(entry) & {"hidden", "catalogue"})
        or (entry.name == "solutions" and "grader" in siblings and "__init__.py" in names_in(entry))
        or (entry.name in _BESIDE_THE_ENGINE and is_course_copy(siblings))
    )


def is_course_copy(names: Collection[str]) -> bool:
    """Whether a folder with these entries is a handout or a checkout."""
    return "exercises" in names and ("grader" in names or ARCHIVE in names)


def names_in(entry: Entry) -> set[str]:
    return {child.name for child in peek(entry)}


def peek(entry: Entry) -> list[Entry]:
    """A folder's entries. One that cannot be listed is reported when its turn comes to be read."""
    try:
        return entry.children()
    except Unreadable:
        return []
