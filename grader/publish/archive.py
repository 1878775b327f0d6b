"""course.pyz, which handouts and notebooks carry: the student's part of the engine, and a copy of the course."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from grader.course import ENGINE, Course
from grader.i18n import DOMAIN
from grader.versions import installed_versions

TEMPLATES = Path(__file__).with_name("handout_files")
_STUDENT_ENGINE = (
    "*",
    *(f"jupyter/{name}" for name in ("__init__", "lesson", "screen")),
    *(f"commands/{name}" for name in ("__init__", "hint", "plot", "submit", "watch")),
    *(f"{package}/**/*" for package in ("checks", "intake", "judge", "run", "student", "symbolic")),
)
_INSTRUCTORS_ONLY = ("nbgrader.py", "run/confine.py")


def archive(course: Course, course_files: Mapping[str, bytes]) -> bytes:
    """The content of course.pyz. The same course always gives the same bytes."""
    engine = {path for pattern in _STUDENT_ENGINE for path in ENGINE.glob(f"{pattern}.py")}
    engine -= {ENGINE / name for name in _INSTRUCTORS_ONLY}
    engine |= {*ENGINE.glob(f"locale/{course.language}/*/{DOMAIN}.mo")}
    files = {
        **{path.relative_to(ENGINE.parent).as_posix(): path.read_bytes() for path in engine},
        # A notebook draws its own figures, and a handout has them beside its lessons.
        **{name: content for name, content in course_files.items() if not name.endswith(".png")},
        "course_files.py": (TEMPLATES / "course_files.py.txt").read_bytes(),
        "versions.json": json.dumps(installed_versions(course)).encode(),
    }
    packed = io.BytesIO()
    with ZipFile(packed, "w") as zip_file:
        for name in sorted(files):
            zip_file.writestr(ZipInfo(name), files[name], ZIP_DEFLATED)
    return packed.getvalue()
