"""What students get. Files are chosen by name or by reference, so nothing that merely lies nearby comes along."""

import ast
import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from string import Template

from grader.course import ARCHIVE, Course
from grader.errors import UserError
from grader.i18n import DOMAIN, _
from grader.publish.archive import TEMPLATES, archive
from grader.publish.stubs import stub_module
from grader.run.signatures import SIGNATURES_FILE, signatures_file
from grader.versions import describe_versions, installed_versions

Files = dict[str, bytes]  # by path, with forward slashes

# What each file held when it was written, so that a refresh can tell which ones are someone's work.
_MANIFEST = ".handout"
_LINK = re.compile(r"""(?:\]\(|src=")([^)"#\s]+)""")


def handout_files(course: Course) -> Files:
    files = {
        "README.md": _readme(course),
        **{
            name: (TEMPLATES / f"{name}.txt").read_bytes()
            for name in ("conftest.py", "grader.py", "pyproject.toml")
        },
        **{f"exercises/{module}.py": stub_module(course, module).encode() for module in course.modules},
        **(public := course_files(course)),
        ARCHIVE: archive(course, public),
    }
    manifest = "".join(f"{_digest(content)} {name}\n" for name, content in sorted(files.items()))
    return {**files, _MANIFEST: manifest.encode()}


def course_files(course: Course) -> Files:
    """The public part of exercises/ for the chosen exercises and language, apart from the stubs."""
    public = course.public
    code = [
        *(public / f"{name}.py" for name in ("__init__", "figures", "checks/__init__", *course.support)),
        *(public / "checks" / f"{module}.py" for module in course.modules),
    ]
    paths = [
        *_reachable(code, lambda path: set(_imported(path, public)) - course.stub_paths),
        *_reachable(map(course.lesson, course.modules), lambda path: _linked(path, public / "lessons")),
        public / "course.toml",
        *(public / "hints" / f"{language}.toml" for language in (course.language, "en")),
        _translations(public, course),
    ]
    return {
        **_read(paths, course.root),
        "exercises/settings.toml": _settings(course),
        f"exercises/{SIGNATURES_FILE}": signatures_file(course),
    }


def write_folder(course: Course, folder: Path) -> list[str]:
    """Write the handout, or refresh an earlier one. Gives the files that someone changed, which are left alone."""
    if (folder / "solutions").exists() or folder.resolve().is_relative_to(course.public):
        raise UserError(f"{folder} is part of the course itself. Choose another folder.")
    files, earlier = handout_files(course), _read_manifest(folder)
    present = _read((folder / name for name in {*files, *earlier} - {_MANIFEST}), folder)
    kept = [
        name
        for name, content in present.items()
        if content != files.get(name) and _digest(content) != earlier.get(name)
    ]
    if kept and not earlier:
        raise UserError(f"{folder / kept[0]} is in the way. Choose an empty folder, or an earlier handout.")
    for name in present.keys() - files.keys() - set(kept):
        (folder / name).unlink()
    for name in files.keys() - kept:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    return kept


def write_zip(course: Course, path: Path) -> None:
    """The files lie in one folder, named like the zip."""
    files = handout_files(course)
    if path.exists():
        raise UserError(f"{path} exists already. Remove it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            archive.writestr(f"{path.stem}/{name}", content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read_manifest(folder: Path) -> dict[str, str]:
    path = folder / _MANIFEST
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    entries = (line.partition(" ") for line in lines)
    return {
        name: digest
        for digest, _space, name in entries
        if (folder / name).resolve().is_relative_to(folder.resolve())
    }


def _read(paths: Iterable[Path], root: Path) -> Files:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(paths) if path.is_file()}


def _translations(package: Path, course: Course) -> Path:
    return package / "locale" / course.language / "LC_MESSAGES" / f"{DOMAIN}.mo"


def _reachable(start: Iterable[Path], references: Callable[[Path], Iterable[Path]]) -> list[Path]:
    found = [path for path in start if path.is_file()]
    for path in found:
        found += {other for other in references(path) if other.is_file()}.difference(found)
    return found


def _imported(path: Path, public: Path) -> Iterator[Path]:
    """The files of exercises/ that this one may import."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = (
                path.parents[node.level - 1]
                if isinstance(node, ast.ImportFrom) and node.level
                else public.parent
            )
            for alias in node.names:
                target = base
                for part in f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split("."):
                    target /= part
                    if target.is_relative_to(public) and target != public:
                        yield from (target.with_suffix(".py"), target / "__init__.py")


def _linked(path: Path, lessons: Path) -> list[Path]:
    """The figures and other lessons that a lesson points to."""
    links = _LINK.findall(path.read_text("utf-8")) if path.suffix == ".md" else []
    return [target for link in links if (target := (path.parent / link).resolve()).is_relative_to(lessons)]


def _settings(course: Course) -> bytes:
    """The settings in force, without any remarks that the instructor's file may hold."""
    lines = [
        *([f"title = {json.dumps(course.title, ensure_ascii=False)}"] if course.titled else []),
        f'language = "{course.language}"',
        f"exercises = {json.dumps([exercise.id for exercise in course.exercises], indent=4, ensure_ascii=False)}",
        "\n[points]",
        *(f'"{exercise.id}" = {exercise.points!r}' for exercise in course.exercises),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _readme(course: Course) -> bytes:
    def row(module: str) -> str:
        lesson = course.lesson(module)
        link = f"[{lesson.name}]({lesson.relative_to(course.root).as_posix()})" if lesson.exists() else ""
        return f"| {link} | `exercises/{module}.py` |"

    template = Template((TEMPLATES / f"README.{course.language}.md").read_text("utf-8"))
    return template.substitute(
        title=_(course.title),
        modules="\n".join(map(row, course.modules)),
        module=course.exercises[0].module,
        exercise=course.exercises[0].name,
        versions=describe_versions(installed_versions(course)),
        libraries=", ".join(course.libraries),
    ).encode()
