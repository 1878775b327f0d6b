"""From each platform's zip to the grades."""

import json
import subprocess
import sys

import pytest
from platforms import PLATFORMS, Person, download, notebook, zipped

RIGHT = "def update_mean(w, x, k):\n    return w - (w - x) / k\n"
WRONG = "def update_mean(w, x, k):\n    return x\n"
IN_A_NOTEBOOK = {
    "作业 (1).ipynb": notebook(
        "%matplotlib inline", "from tools import move", "1 / 0", "update_mean = lambda w, x, k: move(w, x, k)"
    ),
    "tools.py": RIGHT.replace("update_mean", "move"),
}
PEOPLE = [
    Person("0024001", "张三", {"mean.py": RIGHT}),
    Person("0024002", "张三", {"mean.py": WRONG}),
    Person("0024003", "Zoé Example", {"work.zip": zipped(IN_A_NOTEBOOK)}),
    Person("0024004", "Zoé Example", {"answers.pdf": "%PDF"}),
]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_namesakes_get_their_own_grades(tmp_path, platform):
    path = download(tmp_path / "download.zip", platform, PEOPLE)
    command = [sys.executable, "-m", "grader", "grade", path, "--out", tmp_path / "out", "--jobs", "1"]
    subprocess.run(command + ["--trust-submissions"] * (sys.platform != "linux"), check=False)
    students = json.loads((tmp_path / "out" / "results.json").read_text("utf-8"))["students"]
    assert {student["id"]: (student["status"], student["score"]) for student in students} == {
        "0024001": ("graded", 3),
        "0024002": ("graded", 0),
        "0024003": ("graded", 3),
        "0024004": ("not graded", None),
    }
