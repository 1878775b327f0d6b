"""Faults that are not a student's mistake."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_COURSE_PACKAGES = ("exercises", "solutions")


class UserError(Exception):
    """The person who ran the command can put this right. It is shown as a message, with no traceback."""


class CourseError(UserError):
    """The course's own code failed. The message says where."""


class MachineError(Exception):
    """The grader or the machine failed. It never costs a student a point."""


@contextmanager
def running_course_code(task: str = "") -> Iterator[None]:
    """Turn an error in the course's code into a message with its file and line.

    An error elsewhere is left alone, unless there is a `task` to say what the course was asked to do.
    """
    try:
        yield
    except (CourseError, MachineError):
        raise
    except (Exception, SystemExit) as error:
        place = place_in_course(error) or ("" if isinstance(error, UserError) else task)
        if not place:
            raise
        raise CourseError(f"{place}: {summarise(error)}") from error


def place_in_course(error: BaseException) -> str:
    """The line of the course's code that is nearest to the error, as "solutions/mean.py, line 3". Empty if none."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _COURSE_PACKAGES
    ]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 1))
    for file, line in reversed(places):
        parts = Path(file).parts
        if starts := [index for index, part in enumerate(parts) if part in _COURSE_PACKAGES]:
            return f"{'/'.join(parts[starts[-1] :])}, line {line}"
    return ""


def summarise(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
