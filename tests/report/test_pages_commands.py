"""The report's commands, copied in a real browser and pasted into a real shell."""

import csv
import os
import shutil
import subprocess

import pytest
from helpers import grader, read_results, write_class

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs a POSIX shell")

RIGHT = "def batch_mean(samples):\n    return sum(samples) / len(samples)\n"
WRONG = "def batch_mean(samples):\n    return sum(samples)\n"
COPIES, APPEAL, STRANGER = "--o'brien $HOME", "张三 & `co`!", "not;listed"
REASON = '-1 for "it\'s"  <late> & $5'


def test_each_concern_is_settled_by_pasting_its_command(page, tmp_path):
    out, settings, elsewhere = (
        tmp_path / "week  2's 成绩 $(x)",
        tmp_path / "settings.toml",
        tmp_path / "elsewhere",
    )
    elsewhere.mkdir()
    students = {
        COPIES: {"my try/mean.py": RIGHT, "other/mean.py": WRONG},
        APPEAL: {"mean.py": WRONG},
        STRANGER: {"mean.py": WRONG},
    }
    write_class(tmp_path / "class", students)
    with (tmp_path / "roster.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["id"], [COPIES], [APPEAL], ["absent"]])

    def grade(out_of):
        settings.write_text(f'exercises = ["mean.batch_mean"]\nout_of = {out_of}')
        options = ("--settings", settings, "--roster", "roster.csv", "--out", out.name)
        assert grader("grade", "class", *options, cwd=tmp_path).returncode in (0, 1)

    def paste(label):
        page.goto((out / "report.html").as_uri())
        page.locator(".way", has_text=label).locator(".command").click()
        copied = page.evaluate("getSelection().toString()").replace("--score N", "--score 3")
        done = subprocess.run(["bash"], input=copied, cwd=elsewhere, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, (copied, done.stderr)

    grade(100)
    grader("override", APPEAL, "--score", 50, f"--reason={REASON}", "--by", "ta", "--out", out, check=True)
    grade(10)
    for label in ("Grade my try/mean.py", "Give 5 of 10", "Leave them out", "Set the total"):
        paste(label)

    results = read_results(out)
    assert {id: student["score"] for id, student in results.items()} == {COPIES: 10, APPEAL: 5, "absent": 3}
    assert results[APPEAL]["override"]["reason"] == " ".join(REASON.split())
    assert not list(elsewhere.iterdir())
    page.reload()
    assert "Nothing." in page.locator("#attention").inner_text()
    history = page.locator("#history").inner_text()
    for words in ("Chose my try/mean.py", "Set the total to 5 of 10 (was 50)", "Left them out", STRANGER):
        assert words in history
    assert "sum of the samples" in page.locator("#mistakes").inner_text()
