"""A new course for an author to work on: the small one in starter/, or a copy of the bundled one."""

import json
import re
from pathlib import Path
from string import Template

from grader.course import default_root, load_course
from grader.errors import UserError
from grader.publish.stubs import stub_module

_STARTER = Path(__file__).with_name("starter")
_FOLDERS = ("exercises", "solutions")


def start_course(folder: Path, *, copy_bundled: bool) -> None:
    """Write a course and its stubs into the folder. Nothing that is there already is replaced."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder for the course.")
    for path in (folder / name for name in _FOLDERS):
        if path.exists() or path.is_symlink():
            raise UserError(f"{path} exists already, so nothing was written. Choose another folder.")
    for name, content in (_bundled_files() if copy_bundled else _starter_files(folder)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    if not ((readme := folder / "README.md").exists() or readme.is_symlink()):
        readme.write_bytes((_STARTER / "README.md.txt").read_bytes())
    course = load_course(folder)
    for module in course.modules:
        (course.public / f"{module}.py").write_text(stub_module(course, module), "utf-8")


def _starter_files(folder: Path) -> dict[Path, bytes]:
    """The starter course, named after the folder. Its files are stored as .txt, so that no tool runs them."""
    files = {path.with_suffix(""): content for path, content in _files(_STARTER).items()}
    title = " ".join(re.findall(r"[^\W_]+", folder.resolve().name)) or "course"
    names = {"name": title.replace(" ", "-").lower(), "title": title[0].upper() + title[1:]}
    quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in names.items()}
    settings = Path("exercises", "course.toml")
    files[settings] = Template(files[settings].decode()).substitute(quoted).encode()
    return files


def _bundled_files() -> dict[Path, bytes]:
    """The bundled course's files, without any settings.toml that its user has added."""
    return {path: content for path, content in _files(default_root()).items() if path.name != "settings.toml"}


def _files(root: Path) -> dict[Path, bytes]:
    paths = (
        path.relative_to(root) for name in _FOLDERS for path in (root / name).rglob("*") if path.is_file()
    )
    return {
        path: (root / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }
