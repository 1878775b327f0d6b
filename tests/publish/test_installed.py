"""The example class gets the same grades from a checkout, a wheel and a git URL, and without Unix."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, grader, read_results

EXAMPLES = ROOT / "examples" / "class"
TRUST = () if sys.platform == "linux" else ("--trust-submissions",)


def grade_examples(out, *options, examples=EXAMPLES, **run_options):
    done = grader("grade", examples, "--out", out, "--seed", 5, *options, cwd=out, **run_options)
    assert done.returncode == 0, done.stderr
    return read_results(out)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return grade_examples(tmp_path_factory.mktemp("checkout"), *TRUST)


def test_the_examples_get_the_grades_that_they_deserve(expected):
    scores = {id: student["score"] for id, student in expected.items()}
    assert 5 < scores.pop("example-mistakes") < 15
    assert scores == {
        "example-broken": 4,
        "example-complete": 100,
        "example-loops": 57,
        "example-unfinished": 2,
    }
    assert "Tip" in expected["example-loops"]["exercises"]["sgd_on_data"]["feedback"]
    assert expected["example-complete"]["exercises"]["sgd_on_data"]["feedback"] == ""


def test_from_a_wheel(expected, wheel_environment, tmp_path):
    assert grade_examples(tmp_path, command=[wheel_environment / "bin/grader"]) == expected
    installed = {path.name for path in wheel_environment.glob("lib/*/site-packages/*/")}
    assert {name for name in installed if not name.endswith(".dist-info")} == {"grader"}


def test_from_a_git_url(expected, install, project_copy, tmp_path):
    clone = shutil.copytree(project_copy, tmp_path / "clone")
    git = ["git", "-C", clone, "-c", "user.name=Example", "-c", "user.email=example@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Example"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    environment = install("from-git", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    assert grade_examples(tmp_path, command=[environment / "bin/grader"]) == expected


def test_trusted_without_fork_resource_or_alarms(expected, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, sys\n"
        "for module, name in (os, 'fork'), (signal, 'SIGALRM'), (signal, 'setitimer'), (signal, 'SIGUSR1'):\n"
        "    vars(module).pop(name, None)\n"
        "sys.modules.update(resource=None, py_landlock=None, pyseccomp=None)\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert "--trust-submissions" in grader("grade", EXAMPLES, "--out", tmp_path, env=environment).stderr
    # Without fork, each module costs an interpreter. These two have every module, an exit and an endless loop.
    ids = ("example-broken", "example-complete")
    for id in ids:
        shutil.copytree(EXAMPLES / id, tmp_path / "class" / id)
    results = grade_examples(tmp_path, "--trust-submissions", examples=tmp_path / "class", env=environment)
    assert {id: s["score"] for id, s in results.items()} == {id: expected[id]["score"] for id in ids}
    assert "time limit" in results["example-broken"]["exercises"]["estimate_mean"]["feedback"]
