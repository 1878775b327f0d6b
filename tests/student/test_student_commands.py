"""watch, hint and submit, from a handout."""

import re
import signal
import subprocess
import threading
import zipfile

import pytest
from helpers import all_solutions, grader, read_results, solution
from platforms import as_bytes, notebook
from student_home import LIKE_WINDOWS, make_python

HELPED = "from exercises.tools import average\nreturn average(samples)"


@pytest.mark.parametrize("startup", ["", LIKE_WINDOWS], ids=["with fork", "as on Windows"])
def test_watch_checks_what_a_save_can_affect(home, tmp_path, startup):
    flag = tmp_path / "flag"
    turns_right = f"import os; return w - x if os.path.exists({str(flag)!r}) else w"
    home.write(
        mean=solution("mean", batch_mean=HELPED),
        tools="def average(rows):\n    return sum(rows)",
        gradient_descent=f"def squared_loss_grad(w, x):\n    {turns_right}",
    )
    command = [make_python(tmp_path / "python", startup), "-m", "grader", "watch"]
    with subprocess.Popen(command, cwd=home.folder, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        patience = threading.Timer(60, watch.kill)
        patience.start()

        def screen():
            lines = []
            for line in watch.stdout:
                if "Ctrl+C" in line:
                    break
                lines.append(line)
            return "".join(lines)

        try:
            assert "batch_mean: not divided" in screen()
            home.write(tools="def average(rows):\n    return sum(rows) / len(rows)")
            assert "Next: fix squared_loss_grad" in screen()
            flag.touch()
            home.write(mean=solution("mean", batch_mean=HELPED, update_mean="return (w"))
            shown = screen()
            assert "update_mean: syntax error" in shown
            assert re.search("gradient_descent +·*✗", shown)
            watch.send_signal(signal.SIGINT)
            assert watch.wait() == 0
        finally:
            patience.cancel()
            watch.kill()


def test_hints_grow_and_start_from_the_next_to_fix(home):
    home.write(mean=solution("mean", update_mean="return w"))
    first, second = home.grader("hint").stdout, home.grader("hint", "update_mean").stdout
    assert "what is their total?" in first and "Recover the old total" not in first
    assert "Recover the old total" in second and "one k-th" not in second
    assert "That was the last hint." in home.grader("hint", "mean.update_mean", "--level", 9).stdout
    assert "Did you mean update_mean?" in home.grader("hint", "updatemean").stderr


def test_answers_in_a_notebook_are_not_passed_over_in_silence(home):
    (home.folder / "exercises/work.ipynb").write_bytes(as_bytes(notebook(solution("mean"))))
    (home.folder / "plots.ipynb").write_bytes(as_bytes(notebook("print(1)")))
    output = home.grader("submit").stdout
    assert "work.ipynb is neither checked nor handed in" in output and "plots.ipynb" not in output


def test_finished_work_is_packed_and_gets_full_marks(home, tmp_path):
    home.write(**{name.removesuffix(".py"): text for name, text in all_solutions().items()})
    home.write(
        mean=solution("mean", batch_mean=f"breakpoint()\n{HELPED}"),
        tools="def average(rows):\n    return sum(rows) / len(rows)",
        mean_old=solution("mean", batch_mean="return 0"),
    )
    output = home.grader("submit").stdout
    assert "96 of 100.\n4 more can be decided only in grading: broken_conditions." in output
    assert "Not started" not in output
    with zipfile.ZipFile(home.folder / "submission.zip") as archive:
        assert set(archive.namelist()) == {*all_solutions(), "tools.py"}
    grader("grade", home.folder / "submission.zip", "--out", tmp_path / "out", "--trust-submissions")
    (student,) = read_results(tmp_path / "out").values()
    assert student["score"] == 100


def test_submit_warns_of_what_is_unfinished(home):
    home.write(mean=solution("mean", update_mean="return w", tracking_step="raise NotImplementedError"))
    output = home.grader("submit").stdout
    assert "shows why): update_mean." in output
    assert "Not started: tracking_step, robbins_monro.py," in output
    assert "Hand in submission.zip" in output
