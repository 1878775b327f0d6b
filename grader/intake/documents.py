"""Documents: what a student may have written answers in, and only a person can read."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from grader.course import Course
from grader.intake.code import File, unnumbered
from grader.intake.entries import MB, Unreadable

PLAIN_TEXT = (".txt", ".md")

# Any other file counts as a document, since a kind that we had not thought of must not become a silent zero.
_FOR_PROGRAMS = re.compile(
    r".*\.(?:csv|tsv|dat|data|json|jsonl|xml|np[yz]|pkl|pickle|mat|h5|hdf5|parquet|bin|db|sqlite3?|toml|ya?ml|ini"
    r"|cfg|conf|lock|log|py[cdioz]|so|mo|po|sh|bat|iml|code-workspace|tmp|swp)(?:\.(?:gz|bz2|xz))?|.*\.(?:py|ipynb)(?:~|\.\w+)"
    r"|requirements.*\.txt|(?:timestamp|submission_secret)\.txt|[^.]*",
    re.IGNORECASE,
)


def is_document(name: str) -> bool:
    return not _FOR_PROGRAMS.fullmatch(name)


def is_from_course(file: File, course: Course) -> bool:
    """Whether it is a copy of a lesson, or one of the figures of the lessons and of `grader plot`."""
    name = PurePosixPath(file.parts[-1])
    with suppress(OSError, Unreadable):
        if name.suffix == ".png":
            return f"\ndef {unnumbered(name.stem)}(" in (course.public / "figures.py").read_text("utf-8")
        if name.suffix == ".md" and unnumbered(name.stem) in course.offered_modules:
            text = file.entry.read(MB).decode("utf-8-sig", "replace")
            return text.split() in [lesson.split() for lesson in lesson_texts(course)]
    return False


def lesson_texts(course: Course) -> list[str]:
    """All the lessons, in every language."""
    return [path.read_text("utf-8-sig") for path in course.public.glob("lessons/*/*.md")]
