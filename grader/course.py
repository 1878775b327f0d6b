"""A course: its folders, its exercises and the instructor's settings."""

import importlib
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from gettext import NullTranslations
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.errors import UserError, running_course_code
from grader.i18n import LANGUAGE_CODE, LANGUAGES, _, find_catalogue, use_catalogue
from grader.lessons import headings_above_exercises
from grader.policy import POLICY_KEYS, Policy, read_policy
from grader.solution_file import declared_points
from grader.toml_file import read_toml

ENGINE = Path(__file__).resolve().parent
# A zip under another ending, so that intake does not search it for answers.
ARCHIVE = "course.pyz"
# The folder in a handout that holds the unpacked archive, and which hints were shown.
CACHE = ".grader_cache"
COURSE_KEYS = ("name", "title", "source", "language", "libraries", "support", "data", "modules", "points")
SETTINGS = ("title", "language", "exercises", "points", *POLICY_KEYS)


@dataclass(frozen=True)
class Exercise:
    module: str
    name: str
    points: float

    @cached_property
    def id(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(frozen=True)
class Course:
    root: Path
    name: str  # of the nbgrader assignment
    title: str
    language: str
    libraries: tuple[str, ...]  # what answers may import, beside the standard library
    support: tuple[str, ...]  # public modules of exercises/ that are loaded beside a student's code
    exercises: tuple[Exercise, ...]  # those that the instructor chose, in order
    offered: tuple[Exercise, ...]  # all that the course has
    data: tuple[str, ...] = ()  # patterns of the files in exercises/ that a handout needs
    source: str = ""  # the lecture or book that the lessons follow, in Markdown
    has_settings: bool = False  # whether an instructor's settings apply
    titled: bool = False  # whether those settings gave the title
    policy: Policy = field(default_factory=Policy)

    @property
    def public(self) -> Path:
        return self.root / "exercises"

    @property
    def is_handout(self) -> bool:
        """Whether this engine was unpacked from the course's own archive."""
        return ENGINE.is_relative_to(self.root / CACHE)

    @property
    def code(self) -> Path:
        """The folder whose checks and support modules run. A handout has a copy that the student does not edit."""
        return ENGINE.parent / "exercises" if self.is_handout else self.public

    @property
    def secret(self) -> Path:
        return self.root / "solutions"

    @cached_property
    def max_score(self) -> float:
        """The sum of the exercises' points."""
        return round(sum(exercise.points for exercise in self.exercises), 2)

    @property
    def counted(self) -> list[str]:
        """The ids of the exercises that carry points."""
        return [exercise.id for exercise in self.exercises if exercise.points]

    @property
    def out_of(self) -> float:
        """What a grade in the gradebook is out of."""
        return self.policy.out_of or self.max_score

    @cached_property
    def modules(self) -> dict[str, list[Exercise]]:
        """The chosen exercises, by module."""
        modules: dict[str, list[Exercise]] = {}
        for exercise in self.exercises:
            modules.setdefault(exercise.module, []).append(exercise)
        return modules

    @cached_property
    def offered_modules(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(exercise.module for exercise in self.offered))

    @property
    def stub_paths(self) -> set[Path]:
        """Someone may have solved these in place, so they are no part of what is shipped or graded with."""
        return {self.public / f"{module}.py" for module in self.offered_modules}

    @property
    def data_files(self) -> list[Path]:
        """The files that `data` in course.toml names. A folder stands for all the files in it."""
        paths = set[Path]()
        for pattern in self.data:
            parts = Path(pattern).parts
            is_inside = parts and not Path(pattern).anchor and ".." not in parts
            if any("**" in part and part != "**" for part in parts):
                raise UserError(f"course.toml names the data {pattern!r}. Write ** only between slashes.")
            if not (found := [*self.public.glob(pattern)] if is_inside else []):
                raise UserError(
                    f"course.toml names the data {pattern!r}, but {self.public} has no such file."
                )
            paths.update(found, *(folder.glob("**/*") for folder in found))
        return sorted(p for p in paths - self.stub_paths if p.is_file() and "__pycache__" not in p.parts)

    def find(self, name: str) -> Exercise:
        """The exercise with this id, or the only one with this name."""
        found = [exercise for exercise in self.exercises if name in (exercise.id, exercise.name)]
        if len(found) > 1:
            ids = ", ".join(exercise.id for exercise in found)
            raise UserError(
                _("More than one exercise is named {name}. Choose from {ids}.", name=name, ids=ids)
            )
        if not found:
            known = {spelling.lower(): e for e in self.exercises for spelling in (e.name, e.id)}
            meant = next(map(known.get, get_close_matches(name.lower()[:200], known, 1, 0.8)), None)
            advice = (
                f"Did you mean {self.short_id(meant.id)}?"
                if meant
                else f"Ids look like {self.exercises[0].id}."
            )
            raise UserError(f"The course has no exercise {name!r}. {advice}")
        return found[0]

    def short_id(self, id: str) -> str:
        """The exercise's name, or its whole id if another module has an exercise of that name."""
        name = id.partition(".")[2]
        return name if sum(exercise.name == name for exercise in self.offered) == 1 else id

    def unique_name(self, id: str) -> str:
        """The short id with __ for its dot, where a dot cannot stand: in a figure's parameter or a cell's id."""
        return self.short_id(id).replace(".", "__")

    def lesson(self, module: str) -> Path:
        """The module's lesson in the students' language, or else in English or any other. It may not exist."""
        own, english = (self.public / "lessons" / code / f"{module}.md" for code in (self.language, "en"))
        others = sorted(self.public.glob(f"lessons/*/{module}.md"))
        return next((path for path in (own, english, *others) if path.exists()), own)

    @cached_property
    def sections(self) -> dict[str, str]:
        """By exercise id, the heading of the lesson's section that prepares for it."""
        return {
            f"{module}.{name}": heading
            for module in self.modules
            for name, heading in headings_above_exercises(self.lesson(module)).items()
        }

    def figures(self) -> dict[str, tuple[Callable[..., Any], list[Exercise]]]:
        """By name, each figure that needs only chosen exercises: the function that draws it, and those exercises."""
        if not (self.code / "figures.py").exists():
            return {}
        chosen = {self.unique_name(exercise.id): exercise for exercise in self.exercises}
        return {
            name: (draw, [chosen[need] for need in needs])
            for name, draw in self.load("exercises.figures").FIGURES.items()
            if (needs := inspect.signature(draw).parameters.keys()) <= chosen.keys()
        }

    def activate(self) -> None:
        """Make this the process's course: speak its language, and mount its packages.

        It is called where a process learns its course, such as in `load_course` and at a worker's start.
        """
        use_catalogue(self.catalogue)
        self.mount_packages()

    @property
    def catalogue(self) -> NullTranslations:
        """The translations into the course's language, whichever is the active one."""
        return find_catalogue(self.language, self.code / "locale", self.secret / "locale")

    def mount_packages(self) -> None:
        """Make `exercises` and `solutions` mean this course's folders."""
        for folder in (self.code, self.secret):
            if getattr(sys.modules.get(folder.name), "__path__", None) != [str(folder)]:
                for name in [name for name in sys.modules if name.partition(".")[0] == folder.name]:
                    del sys.modules[name]
                mount(folder)

    def load(self, module: str) -> ModuleType:
        """Import one of the course's modules, such as `exercises.checks.mean`."""
        self.mount_packages()
        with running_course_code():
            return importlib.import_module(module)

    def require_solutions(self) -> None:
        if not self.secret.is_dir():
            raise UserError(f"{self.root} has no solutions folder. This command needs the whole course.")


def mount(folder: Path) -> ModuleType:
    """Make the folder importable as a package, without running any of it."""
    package = sys.modules[folder.name] = module_from_spec(ModuleSpec(folder.name, None, is_package=True))
    package.__path__ = [str(folder)]
    return package


def default_root() -> Path:
    """The course that came with this engine: inside it when installed, beside it in a checkout or handout."""
    return ENGINE / "bundled" if (ENGINE / "bundled").is_dir() else ENGINE.parent


def enclosing_root() -> Path | None:
    """The course or handout in which the user stands, if any."""
    here = Path.cwd().resolve()
    return next((path for path in (here, *here.parents) if (path / "exercises/course.toml").is_file()), None)


def load_course(root: Path | None = None, settings: Path | None = None) -> Course:
    """Read a course, under the instructor's settings: the file given, or else exercises/settings.toml."""
    root = (root or default_root()).resolve()
    path = root / "exercises" / "course.toml"
    if not path.exists():
        raise UserError(
            f"{root} is not a course: it has no exercises/course.toml. `grader new DIR` starts one."
        )
    data = read_toml(path)
    offered = tuple(
        Exercise(key.partition(".")[0], key.partition(".")[2], points)
        for key, points in _offered_points(data, path).items()
    )
    if not offered:
        raise UserError(f"{root} has no exercise. Put @exercise(points=...) on a function in solutions/.")
    course = Course(
        root=root,
        name=_text(data, path, "name", root.name),
        title=_text(data, path, "title", root.name),
        language=_language(data, path, "en", LANGUAGES, may_be_new=True),
        libraries=_names(data, path, "libraries"),
        support=_names(data, path, "support"),
        exercises=offered,
        offered=offered,
        data=_names(data, path, "data"),
        source=_text(data, path, "source", "") if "source" in data else "",
    )
    own_settings = course.public / "settings.toml"
    if settings or own_settings.exists():
        course = _apply_settings(course, settings or own_settings)
    course.activate()
    return course


def _apply_settings(course: Course, path: Path) -> Course:
    data = read_toml(path)
    if unknown := sorted(data.keys() - set(SETTINGS)):
        raise UserError(f"{path}: {unknown[0]!r} is not a setting. Use {', '.join(SETTINGS)}.")
    title = _text(data, path, "title", course.title)
    policy = read_policy(data, path)
    if policy.late and policy.late.extensions and path.resolve().is_relative_to(course.public):
        raise UserError(
            f"{path} names students who have extensions, and students can read that folder. "
            "Move the file elsewhere, and give it with --settings FILE."
        )
    points = _points(data, path)
    chosen = data.get("exercises", list(course.modules))
    if not (isinstance(chosen, list) and chosen and all(isinstance(name, str) for name in chosen)):
        raise UserError(f"{path}: exercises must be a list of modules or exercise ids, and not empty.")
    ids = {exercise.id for exercise in course.offered}
    if unknown := sorted((points.keys() - ids) | (set(chosen) - ids - course.modules.keys())):
        raise UserError(f"{path}: the course has no {unknown[0]!r}. Ids look like {course.offered[0].id}.")
    exercises = tuple(
        replace(exercise, points=points.get(exercise.id, exercise.points))
        for exercise in course.offered
        if exercise.id in chosen or exercise.module in chosen
    )
    if policy.out_of and not any(exercise.points for exercise in exercises):
        raise UserError(f"{path}: the exercises carry no points, so there is nothing for out_of to scale.")
    return replace(
        course,
        title=" ".join(title.split()),
        titled="title" in data,
        language=_language(data, path, course.language, _languages(course)),
        exercises=exercises,
        has_settings=True,
        policy=policy,
    )


def _text(data: dict[str, Any], path: Path, key: str, default: str) -> str:
    text = data.get(key, default)
    if not (isinstance(text, str) and text.strip()):
        raise UserError(f'{path}: write the {key} in quotes, as {key} = "Homework 1".')
    return text


def _names(data: dict[str, Any], path: Path, key: str) -> tuple[str, ...]:
    names = data.get(key, [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise UserError(f'{path}: write {key} as a list of names in quotes, as {key} = ["one", "another"].')
    return tuple(names)


def _languages(course: Course) -> list[str]:
    """The engine's languages, and those in which the course has a lesson, hints or a catalogue."""
    own = (path.stem for folder in ("lessons", "hints", "locale") for path in course.code.glob(f"{folder}/*"))
    return list(dict.fromkeys((*LANGUAGES, course.language, *sorted(filter(LANGUAGE_CODE.fullmatch, own)))))


def _language(
    data: dict[str, Any], path: Path, default: str, known: Sequence[str], *, may_be_new: bool = False
) -> str:
    written = str(data.get("language", default)).replace("-", "_")
    exact = [code for code in known if code.lower() == written.lower()]
    if found := exact or [code for code in known if code.partition("_")[0] == written.lower()]:
        return found[0]
    if may_be_new and LANGUAGE_CODE.fullmatch(written):
        return written
    other = ', or another code such as "fr" or "pt_BR"' if may_be_new else ""
    raise UserError(f"{path}: language must be one of {', '.join(known)}{other}.")


def _offered_points(data: dict[str, Any], path: Path) -> dict[str, float]:
    """By exercise id and in order: those that have `@exercise`, and those that course.toml gives points."""
    secret, listed = path.parent.parent / "solutions", _points(data, path)
    declared = {
        f"{solution.stem}.{name}": value
        for solution in sorted(secret.glob("[!.]*.py"))
        for name, value in declared_points(solution).items()
    }
    points = {**listed, **declared, **listed}
    modules = [*dict.fromkeys(id.partition(".")[0] for id in points)]
    order = data.get("modules", modules)
    if "modules" in data and not secret.is_dir():
        raise UserError(f"{secret.parent} has no solutions folder. Students get what `grader handout` makes.")
    if not isinstance(order, list) or sorted(map(str, order)) != sorted(modules):
        raise UserError(f"{path}: modules must list each of {', '.join(modules)} once, in the order taught.")
    return {id: points[id] for id in sorted(points, key=lambda id: order.index(id.partition(".")[0]))}


def _points(data: dict[str, Any], path: Path) -> dict[str, float]:
    def flatten(key: str, value: object) -> Iterator[tuple[str, float]]:
        if isinstance(value, dict):
            for name, inner in value.items():
                yield from flatten(f"{key}.{name}".lstrip("."), inner)
        elif "." in key and isinstance(value, int | float) and 0 <= value < math.inf:
            yield key, float(value)
        else:
            raise UserError(
                f"{path}: write points as module.function = a number from 0 up, not {key} = {value!r}."
                + (f" Move {key} above the first [heading]." if key in SETTINGS else "")
            )

    return dict(flatten("", data.get("points", {})))
