"""The folder or zip that students get."""

import hashlib
import json
import re
import shutil
import zipfile
from pathlib import Path
from string import Template

from grader.course import ARCHIVE, Course
from grader.errors import UserError
from grader.i18n import LANGUAGES, _
from grader.publish.archive import TEMPLATES, archive
from grader.publish.course_files import Files, course_files, read_files, requirements
from grader.publish.stubs import stub_module
from grader.versions import describe_versions, installed_versions

# What each file held when it was written, so that a refresh can tell which ones are someone's work.
_MANIFEST = ".handout"
# Only the checks read these, from the archive.
_ONLY_IN_ARCHIVE = re.compile(r"exercises/(checks/|hints/|locale/|(figures|slips)\.py$|signatures\.json$)")


def handout_files(course: Course) -> Files:
    from grader.publish.pages import lesson_pages  # Its libraries are slow to import.

    public = course_files(course)
    project = Template((TEMPLATES / "pyproject.toml.txt").read_text("utf-8"))
    files = {
        "README.md": _readme(course),
        **{name: (TEMPLATES / f"{name}.txt").read_bytes() for name in ("conftest.py", "grader.py")},
        "pyproject.toml": project.substitute(dependencies=json.dumps(requirements(course, public))).encode(),
        **{f"exercises/{module}.py": stub_module(course, module).encode() for module in course.modules},
        **{name: content for name, content in public.items() if not _ONLY_IN_ARCHIVE.match(name)},
        **lesson_pages(course, public),
        ARCHIVE: archive(course, public),
    }
    manifest = "".join(f"{_digest(content)} {name}\n" for name, content in sorted(files.items()))
    return {**files, _MANIFEST: manifest.encode()}


def write_folder(course: Course, folder: Path) -> list[str]:
    """Write the handout, or refresh an earlier one. Gives the files that someone changed, which are left alone."""
    if (folder / "solutions").exists() or folder.resolve().is_relative_to(course.public):
        raise UserError(f"{folder} is part of the course itself. Choose another folder.")
    files, earlier = handout_files(course), _read_manifest(folder)
    present = read_files((folder / name for name in {*files, *earlier} - {_MANIFEST}), folder)
    kept = [
        name
        for name, content in present.items()
        if content != files.get(name) and _digest(content) != earlier.get(name)
    ]
    if kept and not earlier:
        raise UserError(f"{folder / kept[0]} is in the way. Choose an empty folder, or an earlier handout.")
    for name in present.keys() - files.keys() - set(kept):
        _remove(folder, Path(name))
    for name in files.keys() - kept:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    return kept


def write_zip(course: Course, path: Path) -> None:
    """The files lie in one folder, named like the zip."""
    if path.exists():
        raise UserError(f"{path} exists already. Remove it, or choose another name.")
    files = handout_files(course)
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            archive.writestr(f"{path.stem}/{name}", content)


def _remove(handout: Path, file: Path) -> None:
    """Remove the file, and the folders above it that then hold nothing but bytecode."""
    (handout / file).unlink()
    for parent in file.parents[:-1]:
        if any(entry.name != "__pycache__" for entry in (handout / parent).iterdir()):
            return
        shutil.rmtree(handout / parent, ignore_errors=True)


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


def _readme(course: Course) -> bytes:
    def row(module: str) -> str:
        lesson = course.lesson(module)
        page = lesson.with_suffix(".html").relative_to(course.root).as_posix()
        link = f"[{page}]({page})" if lesson.exists() else ""
        return f"| {link} | `exercises/{module}.py` |"

    language = course.language if course.language in LANGUAGES else "en"
    text = (TEMPLATES / f"README.{language}.md").read_text("utf-8")
    if not (course.public / "figures.py").exists():
        text = re.sub(r"(?m)^\| `grader plot`.*\n", "", text)
    return (
        Template(text)
        .substitute(
            title=_(course.title),
            modules="\n".join(map(row, course.modules)),
            module=course.exercises[0].module,
            exercise=course.exercises[0].name,
            versions=describe_versions(installed_versions(course)),
            libraries=", ".join(course.libraries),
        )
        .encode()
    )
