"""A class that is divided into sections, each a folder or zip of students."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from grader.course import Course
from grader.intake.entries import Entry
from grader.intake.student import Student, merged, modules_in
from grader.intake.walk import Upload, archive_stem

_SECTION = re.compile(
    r"(?:.*[-_ ])?(?:section|sec|class|cohort|tutorial|recitation|seminar)(?:[-_ ]*\d+[a-z]?|[-_ ]+[^-_ ]+|[a-z])"
    r"|.*班|班级.*",
    re.IGNORECASE,
)
_STUDENT_NUMBER = re.compile(r"\d{5}")


def find_sections(
    bundles: Sequence[Entry], students_in: Callable[[Entry], list[Student]], course: Course
) -> dict[Entry, list[Student]]:
    """The bundles that are sections, with their students. `students_in` reads a bundle as if it were a class.

    A student's own folders can look like a class too. So a bundle is a section only if its name says so, or if
    all its neighbours that hold work are classes as well.
    """
    named = {
        e: found for e in bundles if _SECTION.fullmatch(archive_stem(e.name)) and (found := students_in(e))
    }
    classes = dict(named)
    for entry in (entry for entry in bundles if entry not in named):
        if found := students_in(entry):
            classes[entry] = found
        elif modules_in(entry, course, first_only=True):
            return named
    sizes = sorted(_size(students, course) for students in classes.values())
    ids = Counter(student.id for students in classes.values() for student in students)
    # Two students may each keep a "first" and a "second" try, whereas sections hold different people.
    is_divided = len(sizes) > 1 and (sizes[-1] > 2 or (sizes[-2] == 2 and ids.total() == len(ids)))
    return classes if is_divided else named


def all_students(sections: Mapping[Entry, list[Student]]) -> list[Student]:
    """A number in two sections is one student. A name in two is two students, with the sections' names added."""
    counts = Counter(student.id for students in sections.values() for student in students)
    everyone = []
    for entry, students in sections.items():
        for student in students:
            if counts[student.id] == 1:
                everyone.append(student)
            elif _is_numbered(student):
                uploads = [Upload(u.entry, f"{entry.name}/{u.prefix}") for u in student.uploads]
                everyone.append(replace(student, uploads=uploads))
            else:
                everyone.append(replace(student, id=f"{archive_stem(entry.name)}-{student.id}"))
    return merged(everyone)


def _size(students: list[Student], course: Course) -> int:
    """How many of them are surely different people, up to three."""
    if all(map(_is_numbered, students)):
        return 3
    held = Counter(
        module
        for student in students[:6]
        for module in {m for upload in student.uploads for m in modules_in(upload.entry, course) or ()}
    )
    return min(max(held.values(), default=0), 3)


def _is_numbered(student: Student) -> bool:
    return bool(student.platform or _STUDENT_NUMBER.search(student.id))
