"""What grading refuses, home refuses in the same words. What is harmless works in both."""

import socket
import sys
from xml.etree import ElementTree

import pytest
from helpers import grader, read_results, solution
from student_home import LIKE_WINDOWS, make_python

from grader.course import load_course
from grader.publish.stubs import read_solution

MODULES = {
    "mean": ["batch_mean", "update_mean"],
    "convergence": [
        "own_schedule",
        "slope_bounds",
        "sum_of_squares",
        "harmonic_gap",
        "too_fast_schedule",
        "too_slow_schedule",
    ],
    "proofs": ["optimum", "gd_update", "sgd_update", "mean_as_rm"],
}
HARMLESS = [
    "import asyncio, getpass\ngetpass.getuser()\nasyncio.run(asyncio.sleep(0))",
    "from multiprocessing.pool import ThreadPool\nwith ThreadPool(2) as pool:\n    pool.map(abs, [1, 2])",
    "import shutil\nopen(__file__ + '.log', 'w').write('!')\nshutil.copy2(__file__ + '.log', 'copy.log')",
    "import sqlite3\nwith sqlite3.connect('notes.db') as db:\n    db.execute('CREATE TABLE IF NOT EXISTS t (x)')",
    "import tempfile\nwith tempfile.TemporaryDirectory() as folder:\n    open(folder + '/a', 'w').close()",
]


def forbidden(folder, port):
    """Each line of code, with what the student is told."""
    (folder / "private.txt").write_text("1")
    return {
        "import subprocess, sys\nsubprocess.run([sys.executable, '-c', ''])": "may not start",
        "import multiprocessing\nmultiprocessing.Pool(1)": "may not start",
        f"import socket\nsocket.create_connection(('127.0.0.1', {port}), 1)": "may not use the network",
        f"open({str(folder / 'log.txt')!r}, 'w')": "may write files only",
        f"open({str(folder / 'private.txt')!r})": "may read only",
        "import time\ntime.sleep(3)": "time limit of 2 seconds",
        "import tempfile\nheld = []\nfor _ in range(10):\n    held.append(tempfile.TemporaryFile())\n"
        "    held[-1].write(bytes(15 * 2**20))": "too much to files",
    }


def before_answers(lines):
    """Right answers, each of which first runs one of these pieces of code."""

    course, waiting, files = load_course(), iter(lines), {}
    for module, names in MODULES.items():
        functions = read_solution(course, module).functions
        files[module] = solution(
            module, **{name: f"{next(waiting)}\n{functions[name].body}" for name in names}
        )
    return files


@pytest.mark.parametrize("startup", ["", LIKE_WINDOWS], ids=["with fork", "as on Windows"])
def test_home_and_grading_say_the_same(home, tmp_path, startup):
    names = [name for names in MODULES.values() for name in names]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused = forbidden(tmp_path, listener.getsockname()[1])
        home.python = make_python(tmp_path / "python", startup)
        home.write(**before_answers([*HARMLESS, *refused]))
        home.pytest("--junitxml=report.xml", "-k", " or ".join(names))
        grader("grade", home.folder / "exercises", "--out", tmp_path / "out")
    (student,) = read_results(tmp_path / "out").values()
    report = ElementTree.parse(home.folder / "report.xml")
    for name, message in zip(names, [*[None] * len(HARMLESS), *refused.values()], strict=True):
        graded, failure = student["exercises"][name], report.find(f".//testcase[@name='{name}']/failure")
        if message is None:
            assert (graded["status"], failure) == ("passed", None), graded["feedback"]
        else:
            assert message in graded["findings"]["cause"]
            assert graded["findings"]["cause"] in failure.text
    assert not (tmp_path / "log.txt").exists()
    assert not list(home.folder.rglob("*.log"))


def test_an_edit_of_the_courses_own_files_counts_nowhere(home):
    notation, callbacks = home.folder / "exercises/notation.py", home.folder / "exercises/callbacks.py"
    notation.write_text(notation.read_text("utf-8") + "\nmine = 1 / (k + 1)\n", "utf-8")
    callbacks.write_text("raise SystemExit")
    home.write(
        mean=solution("mean"),
        convergence="from exercises.notation import mine\ndef own_schedule():\n    return mine",
    )
    output = home.pytest("-k", "own_schedule or batch_mean").stdout
    assert "1 failed, 1 passed" in output
    assert "Your changes to exercises/notation.py do not count" in output


def test_the_handout_names_the_versions_of_grading(home):
    version = ".".join(map(str, sys.version_info[:3]))
    assert f"Grading uses Python {version}, numpy " in (home.folder / "README.md").read_text("utf-8")
    assert "Grading uses" not in home.pytest("-k", "batch_mean").stdout
    recorded = next(home.folder.glob(".grader_cache/*/versions.json"))
    recorded.write_text(recorded.read_text().replace(version, "3.10.0"))
    assert (
        f"Grading uses Python 3.10.0, and you have Python {version}."
        in home.pytest("-k", "batch_mean").stdout
    )
