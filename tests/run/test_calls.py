"""A course of another kind, from its handout to its grades: named arguments, in-place updates, a class, SciPy."""

import json
import subprocess
import sys

import pytest
from helpers import grade, grader, write_class

TABLES = '''\
import numpy as np
from hypothesis import strategies as st

from grader.checks import Call, Wrong, exact, exercise, mistake, right

small = st.integers(1, 99)


@exercise(points=1, examples=[Call(b=1, a=5), Call(shift=2, b=1, a=5)], cases=st.builds(Call, b=small, a=small))
def gap(a, b, scale=1, shift=0):
    """Return scale * (a - b) + shift."""
    return scale * (a - b) + shift


@exercise(
    points=1,
    changes=["Q"],
    examples=[Call(Q=np.eye(2), r=r, place=[0, 1]) for r in (4, 6)],
    cases=st.builds(Call, Q=st.just(np.ones((3, 3))), r=small, place=st.just([2, 0])),
    mistakes=[mistake("no reward", before="r = 0", cause="Use r.")],
)
def update(Q, r, place):
    """Move the entry of Q at this place half way to r, in place."""
    Q[tuple(place)] += (r - Q[tuple(place)]) / 2


@exercise(
    points=1,
    examples=[Call(n=2).then("add", weight=3, at=1).ask("counts").then("add", weight=5, at=0).ask("best")],
    cases=small.map(lambda w: Call(n=3).then("add", weight=w, at=2).ask("counts")),
)
class Tally:
    """Weights by place, in the list `counts`."""

    def __init__(self, n):
        """Start with n zeros."""
        self.counts = [0] * n

    def add(self, at, weight):
        """Add to one place."""
        self.counts[at] += weight

    @property
    def best(self):
        """The pair ("place", the place with the most weight)."""
        return "place", int(np.argmax(self.counts))
'''
TAILS = '''\
from hypothesis import strategies as st
from scipy import stats

from exercises.checks.tails import is_x
from grader.checks import Call, exact, exercise, mistake, right


@exercise(points=1, cases=st.builds(Call, a=st.floats(0.1, 2)), hints=["Of tails."])
def gap(a):
    """Return the chance that a standard normal is above a."""
    return stats.norm.sf(a)


@exercise(
    points=1,
    checks=[exact("Is x", is_x, st.builds(Call, n=st.integers(600, 900)))],
    mistakes=[mistake("not x", '"x"', '"y"')],
    alternatives=[right('return "".ljust(n, "x")')],
)
def text(n):
    """Return x, n times."""
    return "x" * n
'''
FILES = {
    "exercises/course.toml": 'libraries = ["numpy", "scipy"]\nlanguage = "fr"',
    "exercises/checks/tails.py": (
        "from grader.checks import Wrong\n"
        "def is_x(call, value):\n"
        "    if value != 'x' * call.n:\n"
        "        raise Wrong('not x', f'You returned {value}')\n"
    ),
    "exercises/lessons/en/tables.md": "## Gaps\n```python\n# a comment\n## another\n```\n<!-- exercise: gap -->\n",
    "solutions/tables.py": TABLES,
    "solutions/tails.py": TAILS,
}
RENAMED = """\
gap = lambda x, y, times=1, plus=0: times * (x - y) + plus
def update(*args):
    table, r, (s, a) = args
    table[s, a] = (table[s, a] + r) / 2
    return table
class Tally:
    def __init__(self, size):
        self.counts = [0.0] * size
    def add(this, i, w):
        this.counts[i] += w
        return this
    def best(self):
        return ["place", self.counts.index(max(self.counts))]
"""
WRONG = """\
def gap(a, b, scale=1, shift=0):
    return scale * (b - a) + shift
def update(Q, r, place):
    Q = Q.copy()
class Tally:
    def __init__(self, n):
        self.counts = [0] * n
    def add(self, at, weight):
        raise NotImplementedError
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_class(tmp_path_factory.mktemp("other"), {"course": FILES}) / "course"


@pytest.fixture(scope="module")
def handout(course):
    assert grader("handout", course.parent / "handout", "--course", course).returncode == 0
    return course.parent / "handout"


@pytest.fixture(scope="module")
def results(course, handout):
    students = {
        "renamed": {
            "tables.py": RENAMED,
            "tails.py": "def gap(z):\n    import scipy.integrate, scipy.stats\n"
            "    return scipy.integrate.quad(scipy.stats.norm.pdf, z, 40)[0]\n"
            "def text(n):\n    return 'x' * n",
        },
        "wrong": {"tables.py": WRONG, "tails.py": "def text(n):\n    return '\\x1b[2J' * 10**4"},
        "spoils": {"tables.py": RENAMED.replace("return table", "args[2].clear()")},
        "ignores": {
            "tables.py": RENAMED.replace("[s, a] + r", "[s, a]")
            .replace("+= w", "+= w / 4")
            .replace("this", "self")
        },
        "untouched": {"tables.py": (handout / "exercises/tables.py").read_text()},
    }
    grade(course.parent, students, "--course", course)
    graded = json.loads((course.parent / "out/results.json").read_text("utf-8"))["students"]
    return {student["id"]: {e["id"]: e for e in student["exercises"]} for student in graded}


def test_the_course_is_sound(course):
    done = grader("verify", "--course", course)
    assert done.returncode == 0, done.stdout


def test_other_names_for_parameters_get_full_marks(results):
    assert {id: e["feedback"] for id, e in results["renamed"].items() if e["status"] != "passed"} == {}


def test_arguments_go_by_name(results):
    assert results["wrong"]["tables.gap"]["status"] == "failed"


def test_only_the_named_argument_may_change_and_it_must(results):
    assert "Your code leaves Q as it was" in results["wrong"]["tables.update"]["feedback"]
    assert results["ignores"]["tables.update"]["mistake"] == "no reward"
    assert results["spoils"]["tables.update"]["mistake"] == "changes an argument"


def test_a_class_is_not_started_until_one_of_its_methods_is(results):
    assert results["untouched"]["tables.Tally"]["status"] == "not started"
    begun = results["wrong"]["tables.Tally"]
    assert begun["mistake"] == "unfinished"
    assert "n = 2, and then:\n    add(weight = 3, at = 1)\n    look at counts" in begun["feedback"]


def test_a_wrong_attribute_is_named_with_the_line_that_set_it(results):
    feedback = results["ignores"]["tables.Tally"]["feedback"]
    assert "counts =   [0, 0.75]" in feedback
    assert "self.counts[i] += w / 4" in feedback


def test_a_returned_string_is_made_safe_where_a_check_quotes_it(results):
    feedback = results["wrong"]["tails.text"]["feedback"]
    assert "You returned \\x1b[2J" in feedback
    assert "\x1b" not in feedback
    assert len(feedback) < 5000


def test_a_comment_in_a_lessons_code_is_not_a_heading(results, course, tmp_path):
    assert 'Read "Gaps"' in results["wrong"]["tables.gap"]["feedback"]
    assert grader("notebooks", tmp_path, "--course", course).returncode == 0
    notebooks = [json.loads(path.read_bytes())["cells"] for path in sorted(tmp_path.rglob("*.ipynb"))]
    assert any("# a comment\n## another" in cell["source"] for cell in notebooks[0])
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cells in notebooks for cell in cells]
    assert {"tables__gap", "tails__gap", "update"} <= set(ids)


def test_a_name_that_two_modules_share_is_never_guessed(course, handout):
    for done in (grader("verify", "gap", "--course", course), grader("hint", "gap", cwd=handout)):
        assert done.returncode == 2
        assert "tables.gap, tails.gap" in done.stderr
    assert "Of tails." in grader("hint", "tails.gap", cwd=handout).stdout


def test_other_names_pass_at_home_too(course, tmp_path):
    grader("handout", tmp_path, "--course", course)
    (tmp_path / "exercises/tables.py").write_text(RENAMED)
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "3 passed" in done.stdout
    assert "grader hint tails.gap" in done.stdout
