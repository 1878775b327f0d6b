import gc
import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest
from browsing import browser, page, tab  # noqa: F401
from helpers import ROOT
from student_home import Home, make_python
from xdist.scheduler import LoadFileScheduling

# Before any test uses Hypothesis, which would otherwise draw the course's cases with this project's constants.
import grader.checks.drawing  # noqa: F401
from grader.course import load_course
from grader.i18n import find_catalogue, use_catalogue
from grader.publish.handout import write_folder
from grader.run.launch import core_count

# As in an activated environment: nbgrader looks for its own commands on the path.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
# As the `grader` command does, for the tests that call the engine in this process.
gc.set_threshold(20_000)
# A shell's background job ignores Ctrl+C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since the tests of time limits mostly wait."""
    return core_count() + 1


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file's tests stay in one worker, so that the class which they share is graded once."""
    config.option.loadscopereorder = False  # It would leave the files with a few slow tests until last.
    return LoadFileScheduling(config, log)


@pytest.fixture(autouse=True)
def back_to_english():
    """A test that loads a course in another language leaves that language active."""
    yield
    use_catalogue(find_catalogue("en"))


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own temporary folders, other users can enter this one."""
    with tempfile.TemporaryDirectory(prefix="grader-tests-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def project_copy(open_folder):
    """The project's files, as in a fresh clone."""
    copy = open_folder / "checkout"
    for name in ("grader", "exercises", "solutions"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="session")
def install(open_folder):
    """Installs a requirement in a new environment that borrows this one's libraries, and gives its folder."""

    def install(name, requirement):
        folder = open_folder / name
        venv.create(folder, symlinks=True)
        packages = next(folder.glob("lib/python*/site-packages"))
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
        pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--ignore-installed", "--no-index"]
        subprocess.run([*pip, "--no-deps", "--no-build-isolation", requirement], check=True, cwd=folder)
        return folder

    if sys.platform != "linux":
        pytest.skip("installed copies are tried on Linux")
    return install


@pytest.fixture(scope="session")
def wheel(project_copy, open_folder):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", open_folder / "dist"]
    subprocess.run([*build, project_copy], check=True, capture_output=True)
    return next((open_folder / "dist").glob("*.whl"))


@pytest.fixture(scope="session")
def wheel_environment(install, wheel):
    return install("from-wheel", wheel)


@pytest.fixture(scope="session")
def student_python(tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("the student's Python is made of links")
    return make_python(tmp_path_factory.mktemp("python"))


@pytest.fixture(scope="session")
def used_handout(tmp_path_factory, student_python):
    """A handout whose engine is unpacked and compiled, as it is after a student's first command."""
    home = Home(tmp_path_factory.mktemp("handout"), student_python)
    write_folder(load_course(ROOT), home.folder)
    home.grader("--help")
    home.run("-m", "compileall", ".grader_cache")
    return home.folder


@pytest.fixture
def home(tmp_path, used_handout, student_python):
    return Home(shutil.copytree(used_handout, tmp_path / "第六讲 handout"), student_python)
