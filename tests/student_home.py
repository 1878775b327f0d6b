"""A student's computer: a handout, and a Python that has only the libraries that a handout asks for."""

import os
import subprocess
import tomllib
import venv
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from helpers import ROOT
from packaging.requirements import Requirement

from grader.course import load_course
from grader.publish.handout import handout_files

LIKE_WINDOWS = """
import os, signal, sys
for module, name in [(os, "fork"), (signal, "SIGALRM"), (signal, "setitimer"), (signal, "SIGUSR1")]:
    vars(module).pop(name, None)
sys.modules["resource"] = None
"""


def make_python(folder, startup=""):
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    project = tomllib.loads(handout_files(load_course(ROOT))["pyproject.toml"].decode())["project"]
    waiting = list(project["dependencies"])
    for requirement in map(Requirement, waiting):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            found = distribution(requirement.name)
            waiting += set(found.requires or ()).difference(waiting)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(found.locate_file(top))
    (packages / "startup.pth").write_text(f"import sys; exec({startup!r})")
    return folder / "bin" / "python"


@dataclass
class Home:
    folder: Path
    python: Path

    def write(self, **files):
        for name, text in files.items():
            (self.folder / "exercises" / f"{name}.py").write_text(text, "utf-8")

    def run(self, *arguments, inside=".", keys="", encoding="utf-8", **environment):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "PYTHON"))
        }
        done = subprocess.run(
            [self.python, *map(str, arguments)],
            cwd=self.folder / inside,
            env={**inherited, "PYTHONIOENCODING": encoding, "COLUMNS": "100", **environment},
            input=keys,
            capture_output=True,
            encoding=encoding,
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "INTERNALERROR" not in done.stdout, done.stdout
        return done

    def pytest(self, *arguments, **options):
        # As the `pytest` script does, -P leaves the current folder off the path.
        return self.run("-P", "-m", "pytest", *arguments, **options)

    def grader(self, *arguments, **options):
        return self.run("-m", "grader", *arguments, **options)
