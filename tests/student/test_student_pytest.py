"""Bare pytest, as a student uses it."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import ROOT, solution
from student_home import LIKE_WINDOWS, make_python

OFF_BY_ONE = "change = (x - w) / (k + 1)\nreturn w + change"
USES_UPDATE = "w = 0\nfor k, x in enumerate(samples, 1):\n    w = update_mean(w, x, k)\n    yield w"
ENDLESS = "while True:\n    pass"


def test_stubs_are_not_started_and_no_failure(home):
    done = home.pytest()
    assert done.returncode == 0
    assert "Points so far: 0 of 100." in done.stdout
    assert "Next: write batch_mean" in done.stdout
    assert "grader hint batch_mean" in done.stdout
    assert "not started in" in done.stdout.splitlines()[-1]
    assert "pytest tests" not in done.stdout


def test_one_failure_is_shown_and_last_failed_repeats_them(home):
    wrong = {"update_mean": f"print('k is', k)\n{OFF_BY_ONE}", "estimate_mean": "return 1 / 0"}
    home.write(mean=solution("mean", incremental_mean=USES_UPDATE, **wrong))
    done = home.pytest("--junitxml=report.xml")
    assert done.returncode == 1
    assert done.stdout.count("Called with") == 1
    assert "update_mean: k off by one" in done.stdout
    assert done.stdout.count("k is 4") == done.stdout.count("k is ") == 1
    assert "may pass once it does: incremental_mean." in done.stdout
    assert "shows why): estimate_mean." in done.stdout
    assert "grader/" not in done.stdout
    report = ElementTree.parse(home.folder / "report.xml")
    assert "ZeroDivisionError" in report.find(".//testcase[@name='estimate_mean']/failure").text

    again = home.pytest("--lf", "-v").stdout
    assert again.count("Called with") == again.count("FAILED") == 3
    assert "PASSED" not in again
    assert re.findall(r"^✗ (\w+)", again, re.MULTILINE) == [
        "update_mean",
        "incremental_mean",
        "estimate_mean",
    ]


def test_a_pass_is_remembered_until_a_file_that_it_reaches_changes(home, tmp_path):
    flag = tmp_path / "flag"
    turns_wrong = f"import os; return w if os.path.exists({str(flag)!r}) else w - x"
    home.write(
        mean="def batch_mean(samples):\n    from robbins_monro import total\n    return total(samples) / len(samples)",
        robbins_monro="total = sum",
        gradient_descent=f"def squared_loss_grad(w, x):\n    {turns_wrong}",
    )
    chosen = ("-k", "batch_mean or squared_loss_grad")
    assert "2 passed" in home.pytest(*chosen).stdout
    flag.touch()
    home.write(robbins_monro="total = len")
    output = home.pytest(*chosen).stdout
    assert "Next: fix batch_mean" in output and "1 failed, 1 passed" in output
    assert "2 failed" in home.pytest(*chosen, "--cache-clear").stdout


def test_a_selection_leads_to_the_mistake_outside_it(home):
    home.write(mean=solution("mean", update_mean=OFF_BY_ONE, incremental_mean=USES_UPDATE))
    done = home.pytest("-qx", "-k", "incremental_mean", inside="exercises")
    assert "Next: fix update_mean, at mean.py:" in done.stdout
    assert "1 failed" in done.stdout


def test_pytest_never_imports_the_file_and_knows_each_line(home):
    text = "open('imported', 'w')\n" + solution("mean", batch_mean="print(7 * 191)\nreturn samples.mean(0)")
    home.write(mean=text, scratch="open('imported', 'w')")
    (home.folder / "lines.py").write_text("def pytest_itemcollected(item):\n    print(item.location)")
    listed = home.run("-m", "pytest", "-p", "lines", "--collect-only", "-sq", "exercises/mean.py").stdout
    assert "exercises/mean.py::update_mean" in listed
    assert (
        str(("exercises/mean.py", text[: text.index("def update_mean")].count("\n"), "update_mean")) in listed
    )
    done = home.pytest("-s", "exercises/mean.py", "exercises/scratch.py")
    assert "5 passed" in done.stdout
    assert "batch_mean printed:\n1337" in done.stdout
    assert not (home.folder / "imported").exists()


def test_an_answer_that_only_looks_untouched_is_explained(home):
    stub = (home.folder / "exercises" / "mean.py").read_text("utf-8")
    home.write(
        mean=stub.replace("    raise NotImplementedError", "return 1", 1).replace("def update_", "def up_")
    )
    output = home.pytest("exercises/mean.py").stdout
    assert "so it was left out. Check its" in output
    assert "update_mean\n  Not found in exercises/mean.py." in output


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "gbk"])
def test_any_console(home, encoding):
    home.write(mean=solution("mean", batch_mean="raise ValueError('ŵ 😀')"))
    output = home.pytest("exercises/mean.py", encoding=encoding, NO_COLOR="1").stdout
    assert "x++++" in output
    assert "ValueError: w ?\n" in output
    assert "\x1b" not in output


@pytest.mark.parametrize("startup", ["", LIKE_WINDOWS], ids=["with fork", "as on Windows"])
def test_endless_loops_and_crashes_are_reported(home, tmp_path, startup):
    home.python = make_python(tmp_path / "python", startup)
    home.write(mean=solution("mean", batch_mean=ENDLESS, update_mean="import os\nos._exit(3)"))
    output = home.pytest("-v", "-k", "batch_mean or update_mean or tracking_step").stdout
    assert "batch_mean: never ends" in output
    assert "update_mean: crashes" in output
    assert "2 failed, 1 passed" in output


@pytest.mark.parametrize("stop", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_a_breakpoint_stops_once_in_the_failing_call(home, stop):
    home.write(mean=solution("mean", update_mean=f"{stop}\n{OFF_BY_ONE}", incremental_mean=USES_UPDATE))
    output = home.pytest("exercises/mean.py", keys="p (w, x, k)\nwhere\nc\n").stdout
    assert output.count("Debugging") == 1
    assert "(3, 10, 4)" in output
    assert "grader/" not in output
    assert "2 failed, 3 passed" in output


def test_a_debugger_leaves_out_fatal_trial_code_wherever_the_verdict_was_made(home):
    """The first run leaves the last module to the second lane, and the next remembers its pass."""
    home.write(
        mean=solution("mean") + "import time\ntime.sleep(0.5)",
        gradient_descent="def squared_loss_grad(w, x):\n    breakpoint()\n    return w - x\nimport os\nos._exit(3)",
    )
    for _run in range(2):
        output = home.pytest("-k", "batch_mean or squared_loss_grad", keys="c\n").stdout
        assert "Debugging squared_loss_grad" in output and "2 passed" in output


def test_trace_starts_in_the_function_and_quitting_quits(home):
    home.write(mean=solution("mean"))
    done = home.pytest("--trace", keys="q\n")
    assert ")batch_mean()" in done.stdout
    assert "update_mean" not in done.stdout
    assert done.returncode == pytest.ExitCode.INTERRUPTED


def test_pdb_lands_where_it_raised_or_returned(home):
    home.write(
        mean=solution("mean", batch_mean="axis = 70 + 7\nreturn samples.mean(axis)", update_mean=OFF_BY_ONE)
    )
    output = home.pytest("--pdb", keys="p axis\nwhere\nc\np change\nq\n").stdout
    assert "-> return samples.mean(axis)\n(Pdb) 77" in output
    assert "-> return w + change\n(Pdb) 1.4" in output
    assert "grader/" not in output
    assert output.splitlines()[-1].strip("= ").startswith("2 failed in")


def test_an_outside_debugger_reaches_the_code_and_can_quit(home):
    text = solution("mean", update_mean=OFF_BY_ONE)
    home.write(mean=text)
    line = text[: text.index("return w + change")].count("\n") + 1
    keys = f"break exercises/mean.py:{line}\nc\np change\nq\nq\n"
    output = home.run("-m", "pdb", "-m", "pytest", "-s", "-k", "update_mean", keys=keys).stdout
    assert "(Pdb) 1.4" in output
    assert "BdbQuit" not in output


def test_xdists_workers_do_not_fork_to_do_each_others_work(home):
    (home.folder / "watch_forks.py").write_text(
        "import os\nos.register_at_fork(before=lambda: open('forked', 'w').close())"
    )
    command = [sys.executable, "-m", "pytest", "-n", "1", "-p", "watch_forks"]
    assert subprocess.run(command, cwd=home.folder, capture_output=True).returncode == 0
    assert not (home.folder / "forked").exists()


def test_the_checkout_keeps_its_own_tests_apart(home):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, home.folder)
    for name in ("solutions", "tests"):
        (home.folder / name).mkdir()
    own = (
        "def test_alone(request):\n    assert not request.config.pluginmanager.has_plugin('grader-feedback')"
    )
    (home.folder / "tests" / "test_own.py").write_text(own)

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", *arguments]
        return subprocess.run(command, cwd=home.folder, capture_output=True, encoding="utf-8").stdout

    assert "own tests are `pytest tests`" in run()
    assert "1 passed in" in run("tests")
