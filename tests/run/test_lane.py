"""A student who is graded alone gets a second core, and that changes nothing but the time."""

import os
import subprocess
import time

import psutil
import pytest
from helpers import GRADER, ROOT, grade, read_results, solution, survivors, write_class

from grader.course import load_course
from grader.run.launch import CAN_FORK, Launcher, core_count

pytestmark = pytest.mark.skipif(not CAN_FORK or core_count() < 2, reason="needs fork and two cores")

# The first module waits, so the last is sure to be left to the second lane. It calls a wrong answer of the first.
WAITING = "import time\ntime.sleep(0.7)\n"
WORK = {
    "mean.py": solution("mean", update_mean="return w - (w - x) / (k + 1)") + WAITING,
    "gradient_descent.py": "open('loading', 'w').close()\nfrom exercises.mean import update_mean\n"
    "def squared_loss_grad(w, x):\n    return 2 * (w - update_mean(w, x, 2))\n",
}


@pytest.fixture(scope="module")
def with_one_core(tmp_path_factory):
    exercises = grade(tmp_path_factory.mktemp("one"), {"example": WORK}, "--jobs", 1)["example"]["exercises"]
    assert exercises["squared_loss_grad"]["fix_first"] == "mean.update_mean"
    return exercises


def start(folder, work, *options):
    """The run, and its second lane once that is loading gradient_descent.py."""
    write_class(folder / "class", {"example": work})
    command = [*GRADER, "grade", "class", "--out", "out", "--seed", "1", *options]
    run = psutil.Popen(
        command, cwd=folder, env={**os.environ, "TMPDIR": str(folder)}, stdout=subprocess.DEVNULL
    )
    while not list(folder.glob("grader-*/scratch/loading")):
        assert run.poll() is None
        time.sleep(0.01)
    (worker,) = [process for process in run.children() if process.cmdline() == run.cmdline()]
    (lane,) = worker.children()
    return run, lane


def test_results_are_those_of_one_core(with_one_core, tmp_path):
    assert grade(tmp_path, {"example": WORK})["example"]["exercises"] == with_one_core


def test_a_lane_that_is_killed_loses_nothing(with_one_core, tmp_path):
    run, lane = start(tmp_path, WORK)
    lane.kill()
    run.wait(60)
    assert read_results(tmp_path / "out")["example"]["exercises"] == with_one_core


def test_a_run_that_is_killed_leaves_no_process_and_no_folder(tmp_path):
    work = {**WORK, "gradient_descent.py": WORK["gradient_descent.py"] + "sum(range(2 * 10**9))"}
    run, _lane = start(tmp_path, work, "--trust-submissions")
    started = run.children(recursive=True)
    run.kill()
    run.wait()
    assert survivors(started) == []
    assert not list(tmp_path.glob("grader-*"))


def test_a_branch_that_is_killed_costs_no_start():
    """A module has three starts, and a killed child and server can take two."""
    with Launcher(load_course(ROOT), "none") as launcher, launcher.twin() as twin:
        first = launcher.start(("numpy",))
        branch = psutil.Process(first.pid).parent().parent()
        branch.kill()
        while branch.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
        for child in (first, twin.start(("numpy",))):
            with child.requests, child.replies:
                assert child.reap() is not None
