"""A grade does not depend on who was graded before, on load or on the disk."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from helpers import GRADER, grade, grader, read_results, solution, survivors, write_class
from student_home import LIKE_WINDOWS

from grader.course import load_course
from grader.judge.plan import HOME_SEED, make_plan
from grader.pipeline.marker import Marker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

SCHEDULE = "import sympy as sp\nfrom exercises.notation import k\ndef own_schedule():\n    {}\n    return 1 / (k + 1)"
CLASS = [
    {"mean.py": "import matplotlib.pyplot\nfrom numpy import *\n" + solution("mean")},
    {"convergence.py": SCHEDULE.format("sp.plot(1 / k, 1 / (k + 1), (k, 1, 50))")},
    {"convergence.py": SCHEDULE.format("__import__('mat' + 'plotlib')")},
    {"convergence.py": SCHEDULE.format("sp.simplify(k / k)")},
    {"convergence.py": SCHEDULE.format("sp.physics.units")},
    {"convergence.py": SCHEDULE.format("open('missing/file')")},
    {"mean.py": solution("mean", update_mean="import random\nprint(random.random(), {'a', 'b'})\nreturn w")},
    {"mean.py": solution("mean", tracking_step="import time\ntime.sleep(2.5)\nreturn 0.04")},
    {
        "convergence.py": "import threading, time\ndef work():\n    while time.thread_time() < 0.5:\n        pass\n"
        "def slope_bounds():\n    thread = threading.Thread(target=work)\n    thread.start()\n    thread.join()\n"
        "    return 1, 3"
    },
]


def on_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def test_order_and_load_change_nothing(tmp_path):
    def run(name, order, *options, **how):
        students = {f"example-{place}": CLASS[index] for place, index in enumerate(order)}
        results = grade(tmp_path / name, students, *options, **how)
        return {index: results[f"example-{place}"]["exercises"] for place, index in enumerate(order)}

    forwards = run("forwards", range(9), "--jobs", 1)
    assert forwards[1]["own_schedule"]["status"] == forwards[8]["slope_bounds"]["status"] == "passed"
    assert run("backwards", range(8, -1, -1), "--jobs", 1, command=GRADER) == forwards
    with ExitStack() as load:
        for _ in range(4):
            spin = "import time\nend = time.time() + 200\nwhile time.time() < end: pass"
            busy = load.enter_context(subprocess.Popen([sys.executable, "-c", spin], preexec_fn=on_one_core))
            load.callback(busy.kill)
        loaded = run("loaded", [8, 3, 7, 4, 6, 5], "--jobs", 2, preexec_fn=on_one_core)
    assert loaded == {index: forwards[index] for index in loaded}


def test_no_seed_gives_the_home_cases():
    course = load_course()
    home = make_plan(course, course.find("update_mean"), HOME_SEED, hidden=False)
    with Marker(course, 0, "none") as marker:
        assert set(marker.plan("mean.update_mean").requests).isdisjoint(home.requests)


def test_a_full_disk_is_undecided_and_tried_again(tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    mount = 'mount -t tmpfs -o size=64k tmpfs "$TMPDIR" && exec "$@"'
    cramped = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    environment = {**os.environ, "TMPDIR": str(small)}
    if subprocess.run([*cramped, "true"], env=environment).returncode:
        pytest.skip("needs a mount namespace")
    saves = "np.save('trace.npy', np.zeros(20000))\nreturn w + (x - w) / k"
    students = {"example": {"mean.py": solution("mean", update_mean=saves, tracking_step="return 9")}}
    exercises = grade(tmp_path, students, command=[*cramped, *GRADER], env=environment)["example"][
        "exercises"
    ]
    statuses = [exercises[name]["status"] for name in ("update_mean", "incremental_mean", "tracking_step")]
    assert statuses == ["undecided", "passed", "failed"]
    assert "TMPDIR" in exercises["update_mean"]["feedback"]
    grader("grade", tmp_path / "class", "--out", tmp_path / "out")
    assert read_results(tmp_path / "out")["example"]["exercises"]["update_mean"]["status"] == "passed"


def starting_with(folder, code):
    """An environment in which every Python, the grader's children included, first runs this code."""
    (folder / "sitecustomize.py").write_text(code)
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH={folder} exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    launch = f"import sys; sys.executable = {str(python)!r}; from grader.cli import main; sys.exit(main())"
    return [python, "-c", launch]


def test_refuses_where_a_confined_child_cannot_read_its_libraries(tmp_path):
    # As on a Windows drive under WSL 2, Landlock takes each rule but none of them matches.
    command = starting_with(tmp_path, "import py_landlock\npy_landlock.add_rule = lambda *arguments: None")
    write_class(tmp_path / "class", {"example": {"mean.py": solution("mean")}})
    done = grader("grade", tmp_path / "class", "--out", tmp_path / "out", command=command)
    assert done.returncode == 2
    assert "/mnt/c" in done.stderr
    assert not (tmp_path / "out" / "grades.csv").exists()


@pytest.mark.parametrize("startup", ["", LIKE_WINDOWS], ids=["with fork", "as on Windows"])
def test_ctrl_c_leaves_no_process(tmp_path, startup):
    # A loop inside one call of C code, which no thread of the child could interrupt. It ends in about a minute.
    spins = "open('spinning', 'w').close()\nsum(range(4 * 10**9))"
    write_class(
        tmp_path / "class", {"example": {"mean.py": solution("mean", batch_mean=spins, update_mean=spins)}}
    )
    command = [*starting_with(tmp_path, startup), "grade", tmp_path / "class", "--trust-submissions"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True) as run:
        while not list(tmp_path.glob("grader-*/scratch/spinning")):
            assert run.poll() is None
            time.sleep(0.02)
        started = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) == 130
    assert survivors(started) == []
    assert not list(tmp_path.glob("grader-*"))
