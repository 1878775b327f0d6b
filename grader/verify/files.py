"""Faults in course.toml, lessons and hints, and in the names of files. Each would otherwise be passed over."""

import difflib
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from grader.course import COURSE_KEYS, SETTINGS, Course
from grader.i18n import LANGUAGE_CODE
from grader.lessons import EXERCISE_MARKER, linked_files, without_code
from grader.toml_file import read_toml
from grader.verify.findings import did_you_mean

_KNOWN_ENTRIES = {
    "exercises": ("checks", "hints", "lessons", "locale", "figures.py", "slips.py", "settings.toml"),
    "solutions": ("hidden", "catalogue", "locale"),
}
_COMMENT = re.compile(r"<!--(.*?)-->")


def faults_in_files(course: Course) -> Iterator[str]:
    for find in (_course_toml, _misspelt_entries, _lessons, _hints):
        yield from find(course)


def _course_toml(course: Course) -> Iterator[str]:
    path = course.public / "course.toml"
    for key in sorted(read_toml(path).keys() - set(COURSE_KEYS)):
        if key in SETTINGS:
            advice = "It is a setting: move it to exercises/settings.toml, or to a file for --settings."
        else:
            advice = f"{did_you_mean(key, COURSE_KEYS)}The keys are {', '.join(COURSE_KEYS)}."
        yield f"{_place(course, path, key)}: {key!r} is not a key of this file. {advice}"
    for name in course.libraries:
        if not (name.isidentifier() and find_spec(name)):
            yield (
                f"{_place(course, path, name)}: the library {name!r} cannot be imported. Install it, and list it "
                'by the top-level name that code imports, such as "sklearn" for scikit-learn.'
            )
    for name in course.support:
        file = course.public.joinpath(*name.split("."))
        if name in course.offered_modules:
            yield (
                f"{_place(course, path, name)}: {name!r} has exercises, so students replace that file. "
                "Move what the checks need to a module of its own, and list that under support."
            )
        elif not (file.with_suffix(".py").is_file() or (file / "__init__.py").is_file()):
            yield (
                f"{_place(course, path, name)}: there is no support module exercises/{name}.py. "
                "Write it, or correct the name. It goes without folder and without .py."
            )
    for module in course.offered_modules:
        if {module, f"{module}.py"} & set(_KNOWN_ENTRIES["exercises"]):
            yield f"solutions/{module}.py: exercises/{module} has another meaning to the grader. Rename this module."
        elif not (course.secret / f"{module}.py").is_file():
            near = did_you_mean(module, (file.stem for file in course.secret.glob("*.py")))
            place = _place(course, path, module)
            yield f"{place}: there is no solutions/{module}.py. {near}Write it, or remove its points."


def _misspelt_entries(course: Course) -> Iterator[str]:
    own = {
        *course.offered_modules,
        *course.support,
        *(Path(pattern).parts[0] for pattern in course.data if pattern),
    }
    for folder in (course.public, course.secret):
        missing = [name for name in _KNOWN_ENTRIES[folder.name] if not (folder / name).exists()]
        for entry in sorted(folder.iterdir()):
            near = difflib.get_close_matches(entry.name.lower(), missing, 1, 0.85)
            if near and entry.stem not in own:
                yield f"{_place(course, entry)}: the grader does not look here. Rename it {near[0]}."


def _lessons(course: Course) -> Iterator[str]:
    lessons = sorted(course.public.glob("lessons/**/*.md"))
    links = {(path, link): target for path in lessons for link, target in linked_files(path).items()}
    for (path, link), target in links.items():
        if not target.exists():
            yield f"{_place(course, path, link)}: the link to {link} leads to no file. Correct it, or add the file."
        elif not target.is_relative_to(course.public.resolve()):
            yield f"{_place(course, path, link)}: no student gets {link}. Move it into exercises/lessons/."
    for path in lessons:
        in_place = path.parent.parent.name == "lessons" and LANGUAGE_CODE.fullmatch(path.parent.name)
        if in_place and path.stem in course.offered_modules:
            yield from _markers(course, path)
        elif path.resolve() not in links.values() and path.stem.lower() != "readme":
            near = (
                "" if path.stem in course.offered_modules else did_you_mean(path.stem, course.offered_modules)
            )
            yield (
                f"{_place(course, path)}: no student gets this lesson. {near}"
                f"Name it exercises/lessons/{course.language}/MODULE.md, link to it from a lesson, or delete it."
            )


def _markers(course: Course, path: Path) -> Iterator[str]:
    text = without_code(path.read_text("utf-8-sig", "replace"))
    names, seen = [e.name for e in course.offered if e.module == path.stem], set()
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{_place(course, path)}, line {number}"
        if marker := EXERCISE_MARKER.fullmatch(line):
            if marker[1] not in names:
                near = did_you_mean(marker[1], names)
                yield f"{place}: {path.stem} has no exercise {marker[1]}. {near}Correct the marker, or remove it."
            elif marker[1] in seen:
                yield f"{place}: {marker[1]} is placed a second time. Remove one of its markers."
            seen.add(marker[1])
        elif comment := _COMMENT.search(line):
            words = re.findall(r"\w+", comment[1])
            if 1 < len(words) <= 3 and did_you_mean(words[0].lower(), ["exercise"]):
                yield f"{place}: this is not a marker. Write <!-- exercise: {words[-1]} --> on a line of its own."


def _hints(course: Course) -> Iterator[str]:
    ids = [exercise.id for exercise in course.offered]
    for path in sorted(course.public.glob("hints/[!.]*")):
        if not (path.suffix == ".toml" and LANGUAGE_CODE.fullmatch(path.stem)):
            yield f"{_place(course, path)}: no student gets these hints. Name the file for its language, as en.toml."
            continue
        for module, table in read_toml(path).items():
            if not isinstance(table, dict):
                yield f"{_place(course, path, module)}: put the hints for {module} under a heading [MODULE]."
                continue
            for name, hints in table.items():
                place, id = _place(course, path, name), f"{module}.{name}"
                if id not in ids:
                    near = did_you_mean(id, ids)
                    yield f"{place}: there is no exercise {id}. {near}Correct the name, or remove its hints."
                elif not (isinstance(hints, list | str) and all(isinstance(hint, str) for hint in hints)):
                    yield f'{place}: write the hints as a list of strings, as {name} = ["...", "..."].'


def _place(course: Course, path: Path, word: str = "") -> str:
    """The file as the author knows it, and the first line that has this word outside a comment."""
    lines = path.read_text("utf-8-sig", "replace").split("\n") if word else []
    pattern = re.compile(rf"[^#]*(?<!\w){re.escape(word)}(?!\w)")
    line = next((f", line {number}" for number, text in enumerate(lines, 1) if pattern.match(text)), "")
    return f"{path.relative_to(course.root).as_posix()}{line}"
