"""The autograder's zip: the engine, the whole course and the two scripts that Gradescope calls."""

import secrets
import zipfile
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from grader.course import ENGINE, Course
from grader.publish.course_files import settings_file
from grader.report.files import replacing
from grader.versions import installed_versions

_HERE = Path(__file__).parent


def write_autograder(course: Course, target: Path) -> None:
    files = {
        path.relative_to(folder.parent).as_posix(): path.read_bytes()
        for folder in (ENGINE, course.public, course.secret)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path not in course.stub_paths
        and {"__pycache__", "bundled"}.isdisjoint(path.relative_to(folder).parts)
    }
    if course.has_settings:
        files["exercises/settings.toml"] = _settings(course)
    versions = installed_versions(course)
    files["python-version"] = ".".join(versions.pop("Python").split(".")[:2]).encode()
    files["requirements.txt"] = _requirements(versions)
    files["seed"] = str(secrets.randbits(128)).encode()
    with replacing(target) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(script, (_HERE / name).read_text("utf-8"))


def _settings(course: Course) -> bytes:
    """The settings that apply on Gradescope, which has its own late rule and needs no student's extension."""
    scaling = f"out_of = {course.policy.out_of!r}\n" if course.policy.out_of else ""
    return scaling.encode() + settings_file(course)


def _requirements(versions: dict[str, str]) -> bytes:
    """The engine's needs, and the libraries that a grade depends on, pinned to the instructor's versions."""
    lines = [need for need in requires("sa-grader") or [] if "extra ==" not in need]
    distributions = packages_distributions()
    for library, version in versions.items():
        name = distributions.get(library, [library])[0]
        # A local build's suffix, as in 2.1+cpu, is not on PyPI.
        lines.append(f"{name}=={version.partition('+')[0]}" if version[0].isdecimal() else name)
    return "".join(f"{line}\n" for line in lines).encode()
