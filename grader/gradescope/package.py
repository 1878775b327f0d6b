"""The autograder's zip: the engine, the whole course and the two scripts that Gradescope calls."""

import secrets
import zipfile
from importlib.metadata import requires
from pathlib import Path

from grader.course import ENGINE, Course

_HERE = Path(__file__).parent


def write_autograder(course: Course, settings: Path | None, target: Path) -> None:
    files = {
        path.relative_to(folder.parent).as_posix(): path.read_bytes()
        for folder in (ENGINE, course.public, course.secret)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path not in course.stub_paths
        and {"__pycache__", "bundled"}.isdisjoint(path.relative_to(folder).parts)
    }
    if settings:
        files["exercises/settings.toml"] = settings.read_bytes()
    needs = [need for need in requires("sa-grader") or [] if "extra ==" not in need]
    files["requirements.txt"] = "\n".join([*needs, *course.libraries, ""]).encode()
    files["seed"] = str(secrets.randbits(128)).encode()
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(script, (_HERE / name).read_text("utf-8"))
