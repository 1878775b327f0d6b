"""One student's work, as intake hands it to the later stages."""

import tokenize
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import PurePosixPath
from typing import Literal

# Starts the key of a data file among a submission's sources. Its text is its bytes, read as Latin-1.
DATA = "./"

# What a note is about. A "document" is anything that only a person can read. Intake does not flag it: whether
# it matters depends on the verdicts, and so is decided with the grade.
Topic = Literal["", "choice", "copy", "document", "group", "support", "text cell", "unreadable"]


@dataclass(frozen=True)
class Source:
    """The code of one module, from a .py file or a notebook."""

    path: str  # as the student would recognise it
    text: str
    # Why the file could not be read. Its exercises are then undecided.
    problem: str = ""
    # By function name, what the student is told if that exercise is not started.
    remarks: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class FileNote:
    """What became of a file, or of a whole folder such as .venv."""

    path: str
    fate: Literal["graded", "ignored", "flagged"]
    reason: str = ""  # for the student and the instructor alike
    remedy: str = ""  # for the instructor alone
    topic: Topic = ""
    # If the instructor can choose this file as the one that counts, its name in every download.
    choice: str = ""
    digest: str = ""  # of a file that a person must read, so that a new version is looked at again
    # Its functions that were neither set nor graded. If later settings ask for one, the file is flagged.
    unset: list[str] = field(default_factory=list, hash=False)
    module: str = ""  # whose exercises are undecided because this file could not be read


@dataclass(frozen=True)
class Submission:
    id: str
    name: str = ""
    # By import name: the course's modules and the student's helper modules. Data files go by DATA + path.
    sources: dict[str, Source] = field(default_factory=dict)
    files: tuple[FileNote, ...] = ()
    submitted_at: str | None = None
    late: bool | None = None
    # Why it cannot be graded until the instructor acts.
    problem: str | None = None
    remedy: str = ""  # what the instructor can do about the problem. Students are not shown it.
    group: str = ""  # the name of the group whose work this is


def file_name(key: str, path: str) -> PurePosixPath:
    """Where the source with this key and this `Source.path` lies, from the folder of the modules."""
    if key.startswith(DATA):
        return PurePosixPath(key.removeprefix(DATA))
    is_package = path.replace("\\", "/").rpartition("/")[2] == "__init__.py"
    return PurePosixPath(key.replace(".", "/") + ("/__init__.py" if is_package else ".py"))


def decode_source(data: bytes) -> str:
    """Code as Python decodes it. What Python refuses is read as UTF-8, which garbles only comments and strings.

    Line endings stay as they are.
    """
    try:
        text = data.decode(tokenize.detect_encoding(BytesIO(data).readline)[0])
        text.encode()  # Some codecs can make lone surrogates, which Python refuses too.
    except (SyntaxError, ValueError, LookupError):
        return data.decode("utf-8-sig", errors="replace")
    return text
