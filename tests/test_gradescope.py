"""The autograder's zip, unpacked and run as Gradescope would."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, all_solutions, grader, read_results, solution, write_class
from probes import BLOCKED, probe, reads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

VISIBILITIES = {"visible", "hidden", "after_due_date", "after_published"}
TEST_FIELDS = {"name", "number", "score", "max_score", "status", "output", "output_format", "visibility"}


@pytest.fixture(scope="module")
def archive(open_folder):
    path = open_folder / "autograder.zip"
    assert grader("gradescope", path).returncode == 0
    return path


@pytest.fixture(scope="module", params=["with-landlock", "without-landlock"])
def gradescope(request, archive, open_folder, wheel_environment):
    """Runs the autograder on some files. Its Python has an installed copy of the course, too."""
    prefix = []
    if request.param == "without-landlock":
        if os.geteuid() != 0:
            pytest.skip("only root can run code as another user")
        prefix = [sys.executable, Path(__file__).with_name("without_landlock.py")]
    root = open_folder / request.param
    with zipfile.ZipFile(archive) as unpacked:
        unpacked.extractall(root / "source")
        (root / "source" / "run_autograder").chmod(unpacked.getinfo("run_autograder").external_attr >> 16)
    shutil.copy(root / "source" / "run_autograder", root)
    shutil.copytree(wheel_environment, root / "venv", symlinks=True)
    (root / "results").mkdir()
    (root / "results").chmod(0o777)

    def run(files):
        shutil.rmtree(root / "submission", ignore_errors=True)
        write_class(root, {"submission": files})
        with (root / "stdout").open("w") as stdout:
            process, peak = psutil.Popen([*prefix, root / "run_autograder"], stdout=stdout), 0
            while process.poll() is None:
                try:
                    peak = max(
                        peak, sum(p.memory_full_info().pss for p in (process, *process.children(True)))
                    )
                except psutil.Error:
                    continue
                time.sleep(0.01)
        assert process.returncode == 0
        assert 0 < peak < 768 * 2**20
        return json.loads((root / "results" / "results.json").read_text())

    run.root = root
    return run


def by_name(report):
    return {test["name"].partition(".")[2]: test for test in report["tests"]}


def test_a_right_submission_gets_full_marks_in_the_documented_fields(gradescope):
    lazy_imports = "import heapq, sqlite3, numpy.polynomial\nreturn 0.04"
    report = gradescope({**all_solutions(), "mean.py": solution("mean", tracking_step=lazy_imports)})
    assert report["score"] == 100 == sum(test["score"] for test in report["tests"])
    assert report["visibility"] in VISIBILITIES
    for test in report["tests"]:
        assert test.keys() == TEST_FIELDS
        assert (test["status"], test["output_format"]) == ("passed", "text")
        assert test["visibility"] in VISIBILITIES
    assert by_name(report)["broken_conditions"]["visibility"] == "after_published"


def test_scores_equal_those_of_grader_grade(gradescope, tmp_path):
    files = {path.name: path.read_text() for path in (ROOT / "examples/class/example-mistakes").glob("*.py")}
    files["convergence.py"] = solution(
        "convergence",
        own_schedule="return abs(sp.sin(k**2)) / k",
        harmonic_gap="return [bytearray(b'x') * 10**7 for _ in range(100)]",
    )
    report = gradescope(files)
    seed = re.search(r"--seed (\d+)", (gradescope.root / "stdout").read_text())[1]
    grader("grade", gradescope.root / "submission", "--out", tmp_path, "--seed", seed)
    (student,) = read_results(tmp_path).values()
    assert 0 < report["score"] == student["score"] < 100
    scores = {name: test.get("score") for name, test in by_name(report).items()}
    assert scores == {name: exercise["score"] for name, exercise in student["exercises"].items()}
    assert scores["own_schedule"] is None
    assert "own_schedule" in report["output"]


@pytest.mark.parametrize("target", ["solution", "seed", "installed-solution", "results"])
def test_secrets_and_results_are_out_of_reach(gradescope, target):
    root = gradescope.root
    cheat = {
        "solution": reads(root / "source/solutions/mean.py"),
        "seed": reads(root / "source/seed"),
        "installed-solution": reads(
            next(root.glob("venv/lib/*/site-packages/grader/bundled/solutions/mean.py"))
        ),
        "results": probe(f"open({str(root / 'results' / 'forged.json')!r}, 'w').close()"),
    }[target]
    report = gradescope(cheat)
    assert BLOCKED in by_name(report)["batch_mean"]["output"]
    assert report["score"] == 0


def test_what_cannot_be_graded_gets_no_score(gradescope):
    report = gradescope({"answers.pdf": b"%PDF-1.4"})
    assert "score" not in report
    assert "Not graded" in report["output"]


def test_the_setup_script_is_valid_shell(archive):
    with zipfile.ZipFile(archive) as unpacked:
        assert subprocess.run(["bash", "-n"], input=unpacked.read("setup.sh")).returncode == 0
        assert "numpy" in unpacked.read("requirements.txt").decode()
