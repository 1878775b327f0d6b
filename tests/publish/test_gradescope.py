"""The autograder's zip, unpacked and run as Gradescope would."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from importlib.metadata import version

import psutil
import pytest
from helpers import ROOT, all_solutions, grader, read_results, solution, write_class
from nbgrader_course import WRONG_CONDITIONS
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
        prefix = [sys.executable, ROOT / "tests" / "without_landlock.py"]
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
                time.sleep(0.05)
        assert process.returncode == 0
        assert 0 < peak < 768 * 2**20
        report = json.loads((root / "results" / "results.json").read_text())
        assert "score" in report or report["tests"], "Gradescope's specification requires one of them"
        return report

    run.root = root
    return run


def by_name(report):
    return {test["name"].partition(".")[2]: test for test in report["tests"]}


def test_a_right_submission_gets_full_marks_in_the_documented_fields(gradescope):
    lazy_imports = "import heapq, sqlite3, numpy.polynomial\nreturn 0.04"
    files = {**all_solutions(), "mean.py": solution("mean", tracking_step=lazy_imports)}
    # The first module and the last would not fit in the container together.
    for name in ("mean.py", "bounds.py"):
        files[name] += "\nimport time\nballast = b'x' * 400 * 2**20\ntime.sleep(0.3)\n"
    report = gradescope(files)
    assert report["score"] == 100 == sum(test["score"] for test in report["tests"])
    assert report["visibility"] in VISIBILITIES
    for test in report["tests"]:
        assert test.keys() == TEST_FIELDS
        assert (test["status"], test["output_format"]) == ("passed", "text")
        assert test["visibility"] in VISIBILITIES
    assert by_name(report)["broken_conditions"]["visibility"] == "after_published"
    assert "Total so far: 96 out of 100" in report["output"]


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
    [notice] = report["tests"]
    assert (notice["status"], "score" in notice, "not a zero" in notice["name"]) == ("failed", False, True)


SETTINGS = """
title = "Homework 2"
out_of = 10
exercises = ["mean.batch_mean", "convergence.broken_conditions", "proofs.prove_gradient"]
[points]
mean.batch_mean = 12
proofs.prove_gradient = 4
[late]
deadline = 2026-10-09T23:59:59+08:00
percent_per_day = 10
extensions = {example-ill = 2026-10-12}
"""
CALLS_THE_WITHHELD = "from exercises.convergence import broken_conditions\nbroken_conditions()\nreturn []"


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    """The autograder of a homework with settings, run by this Python."""
    root = tmp_path_factory.mktemp("homework")
    (root / "settings.toml").write_text(SETTINGS)
    printed = grader("gradescope", root / "a.zip", "--settings", root / "settings.toml").stdout
    assert "points to 10" in printed and "[late]" in printed
    shutil.unpack_archive(root / "a.zip", root / "source")

    def run(files):
        shutil.rmtree(root / "submission", ignore_errors=True)
        if files:
            write_class(root, {"submission": files})
        command = [sys.executable, "-m", "grader.gradescope.autograde", root]
        log = subprocess.run(command, cwd=root / "source", capture_output=True, text=True, check=True)
        return json.loads((root / "results" / "results.json").read_text()), log.stdout + log.stderr

    run.source = root / "source"
    return run


def test_students_see_the_same_scaled_total_whether_a_withheld_answer_is_right_or_wrong(homework):
    files = {"mean.py": solution("mean"), "proofs.py": solution("proofs", prove_gradient=CALLS_THE_WITHHELD)}
    right, log = homework({**files, "convergence.py": solution("convergence")})
    wrong, _ = homework(
        {**files, "convergence.py": solution("convergence", broken_conditions=WRONG_CONDITIONS)}
    )
    assert (right["score"], wrong["score"]) == (8, 7.75)

    def seen(report):
        return report["output"], [test for test in report["tests"] if test["visibility"] == "visible"]

    assert seen(right) == seen(wrong)
    assert right["output"].startswith("Homework 2\nTotal so far: 6 out of 10\nUp to 2 more")
    assert f"hypothesis {version('hypothesis')}" in log


def test_a_zero_beside_a_document_is_provisional_and_nothing_is_hidden(homework):
    report, _ = homework({"mean.py": solution("mean"), "proofs.pdf": b"%PDF-1.4"})
    assert {test["visibility"] for test in report["tests"]} == {"visible"}
    assert report["output"].startswith("Homework 2\nTotal: 6 out of 10")
    assert "provisional" in report["output"] and "proofs.pdf" in report["output"]


def test_a_failure_of_the_grader_is_no_zero(homework):
    report, log = homework(None)
    assert "score" not in report and "not a zero" in report["tests"][0]["name"]
    assert "does not exist" in log


def test_the_zip_pins_versions_and_names_no_student(homework):
    needs = (homework.source / "requirements.txt").read_text().splitlines()
    assert {f"{name}=={version(name)}" for name in ("numpy", "sympy", "mpmath", "hypothesis")} <= set(needs)
    assert (homework.source / "python-version").read_text() == "{}.{}".format(*sys.version_info)
    assert "example-ill" not in (homework.source / "exercises" / "settings.toml").read_text()


# Each logs its call. Installing Python 3.99 makes it appear, if the image has it; a venv is a copy of its maker.
STAND_IN = """#!/bin/bash
name=${0##*/}
echo "$name $*" >> "$IMAGE/log"
case "$name $*" in
    "python3 -c"*) exit 1 ;;
    *" install -y python3.99"*) [ "$PACKAGED" = True ] && cp "$0" "$IMAGE/bin/python3.99" ;;
    *" -m venv --clear "*) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && cp "$0" "$4/bin/uv" ;;
    "uv python find"*) cp "$0" "$IMAGE/downloaded" && echo "$IMAGE/downloaded" ;;
esac
"""


@pytest.mark.parametrize("packaged", [True, False])
@pytest.mark.parametrize(
    ("manager", "packages"),
    [
        ("apt-get", ["libseccomp2", "python3.99-venv"]),
        ("dnf", ["libseccomp", "python3.99"]),
        ("yum", ["libseccomp", "python3.99"]),
    ],
)
def test_setup_gets_the_pinned_python_with_any_package_manager(
    homework, tmp_path, manager, packages, packaged
):
    programs, source = tmp_path / "bin", tmp_path / "source"
    write_class(
        tmp_path,
        {
            "source": {"python-version": "3.99"},
            "bin": dict.fromkeys([manager, "python3", "ldconfig"], STAND_IN),
        },
    )
    shutil.copy(homework.source / "setup.sh", source)
    for program in programs.iterdir():
        program.chmod(0o755)
    for name in ("bash", "cat", "cp", "dirname", "grep", "mkdir"):
        (programs / name).symlink_to(shutil.which(name))
    environment = {"PATH": str(programs), "IMAGE": str(tmp_path), "PACKAGED": str(packaged)}
    subprocess.run(["bash", source / "setup.sh"], env=environment, check=True)
    calls = (tmp_path / "log").read_text().splitlines()
    assert {f"{manager} install -y {package}" for package in packages} <= set(calls)
    assert f"{'python3.99' if packaged else 'downloaded'} -m venv --clear {tmp_path}/venv" in calls
    assert f"python -m pip install --quiet --requirement {source}/requirements.txt" in calls
