"""`grader new` starts a course that works, and `grader verify` says where and how a changed one does not."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from helpers import ROOT, grade, grader, write_class

SOLUTION, CHECKS = "solutions/averages.py", "exercises/checks/averages.py"
SETTINGS, LESSON = "exercises/course.toml", "exercises/lessons/en/averages.md"
HIDDEN = "from grader.checks import *\n{} = {}exact('Agrees', print, None, examples=[Call()]){}"
CATALOGUE = "from grader.catalogue import right\n{} = [right('pass')]"


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / '第 "一" 讲'
    assert grader("new", folder).returncode == 0
    return folder


@pytest.fixture
def course(starter, tmp_path):
    return shutil.copytree(starter, tmp_path / "course")


def change(course, file, old, new):
    """With no old text, the new goes at the end of the file, which need not exist."""
    path = course / file
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.read_text("utf-8") if path.exists() else ""
    assert old in text
    path.write_text(text.replace(old, new) if old else text + new, "utf-8")


def test_a_wheel_starts_a_sound_course_with_current_stubs(wheel_environment, tmp_path):
    installed = {"command": [wheel_environment / "bin/grader"], "cwd": tmp_path}
    assert grader("new", "mine", **installed).returncode == 0
    assert "The course is sound." in grader("verify", "--course", "mine", **installed).stdout
    assert grader("stubs", "--course", "mine", **installed).returncode == 0
    assert grader("new", "copy", "--copy-bundled", **installed).returncode == 0
    assert (tmp_path / "copy/solutions/mean.py").read_bytes() == (ROOT / "solutions/mean.py").read_bytes()
    assert grader("verify", "tracking_step", "--course", "copy", **installed).returncode == 0


def test_the_example_course_is_sound_and_its_stubs_are_current(tmp_path):
    example = shutil.copytree(ROOT / "examples/q-learning", tmp_path / "example")
    assert grader("stubs", "--course", example).returncode == 0
    printed = grader("verify", "--course", example).stdout
    assert "The course is sound." in printed
    assert "Note on" not in printed


def test_an_error_in_tracing_a_solution_is_told_to_the_author_and_touches_no_grade(course, tmp_path):
    answer = "def moving_average(values, width):\n    return [0.5] * (len(values) - width + 1)"
    fails_if_traced = "    assert not __import__('sys').gettrace(), 'traced'\n    return [sum"
    change(course, SOLUTION, "    return [sum", fails_if_traced)
    done = grader("verify", "moving_average", "--course", course, "--jobs", 1)
    assert done.returncode == 0
    assert re.search(
        r"cannot be traced \(solutions/averages.py, line \d+: AssertionError: traced", done.stdout
    )
    graded = grade(tmp_path, {"example": {"averages.py": answer}}, "--course", course)["example"]
    assert graded["exercises"]["moving_average"]["status"] == "failed"


def test_new_replaces_nothing(course, tmp_path):
    change(course, SOLUTION, "", "# mine")
    assert "exists already" in grader("new", course).stderr
    assert (course / SOLUTION).read_text().endswith("# mine")
    (tmp_path / "README.md").write_text("mine")
    assert grader("new", tmp_path).returncode == 0
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.mark.parametrize("command", ["verify", "stubs", "handout out", "notebooks out", "grade exercises"])
def test_the_bundled_course_is_not_used_in_place_of_the_authors(course, command):
    assert "--course .\n" in grader(*command.split(), cwd=course).stderr
    assert "--course ..\n" in grader(*command.split(), cwd=course / "solutions").stderr


def test_a_forgotten_course_is_pointed_out_and_costs_nothing(course, tmp_path):
    assert "add --course DIR" in grader("verify", "roll_dice", cwd=tmp_path).stdout
    write_class(tmp_path / "class", {"a": {"averages.py": (course / SOLUTION).read_text("utf-8")}})
    assert "add --course DIR" in grader("grade", "class", cwd=tmp_path).stdout
    assert grader("grade", "class", "--course", course, cwd=tmp_path).returncode == 0
    assert "was graded with --course" in grader("grade", cwd=tmp_path).stderr


def test_an_author_can_try_a_handout_whose_lesson_has_every_kind_of_link(course, tmp_path):
    figures = ["a b.png", "c.png", "d.png"]
    for name in figures:
        change(course, f"exercises/lessons/figures/{name}", "", "picture")
    links = '![](../figures/a%20b.png) ![][c] <img src="../figures/d.png">\n\n[c]: ../figures/c.png'
    change(course, LESSON, "", f"\n{links}")
    assert "--course" in grader("handout", tmp_path / "handout", "--course", course).stdout
    assert sorted(path.name for path in (tmp_path / "handout").rglob("*.png")) == figures
    installed = [Path(sys.executable).with_name("grader")]
    assert "How many windows" in grader("hint", command=installed, cwd=tmp_path / "handout").stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (
            SETTINGS,
            "libraries =",
            "librarys =",
            "line 5: 'librarys' is not a key of this file. Did you mean libraries?",
        ),
        (SETTINGS, "", "out_of = 10", "move it to exercises/settings.toml"),
        (SETTINGS, '["numpy"]', '"numpy"', "as a list"),
        (SETTINGS, '"numpy"', '"numpy", "scipi"', "'scipi' cannot be imported"),
        (SETTINGS, "", 'support = ["grid"]', "no support module exercises/grid.py"),
        (SETTINGS, "", "[points.averages]\nmedian = 1", "no function or class median"),
        (
            "solutions/hidden/averages.py",
            "",
            HIDDEN.format("rol_dice", "[", "]"),
            "line 2: rol_dice is never used. Did",
        ),
        ("solutions/hidden/averages.py", "", HIDDEN.format("roll_dice", "", ","), "make roll_dice a list"),
        (
            "solutions/hidden/average.py",
            "",
            HIDDEN.format("roll_dice", "[", "]"),
            "in solutions/hidden/averages.py",
        ),
        ("solutions/hiden/averages.py", "", HIDDEN.format("roll_dice", "[", "]"), "Rename it hidden."),
        ("solutions/catalogue/averages.py", "", CATALOGUE.format("roll_die"), "Did you mean roll_dice?"),
        ("solutions/figures.py", "", "@exercise(points=1)\ndef f(): ...", "Rename this module"),
        (SOLUTION, "def roll_dice", "@np.errstate()\ndef roll_dice", "Move them to a helper"),
        (SOLUTION, "", "def roll_dice(n): ...", "replaces the one above"),
        (LESSON, ": roll_dice", ": roll_die", "line 20: averages has no exercise roll_die"),
        (LESSON, "exercise: roll_dice", "excercise: roll_dice", "this is not a marker"),
        (LESSON, "", "![Dice](../figures/dice.png)", "leads to no file"),
        (LESSON, "", "[Notes](../../../README.md)", "no student gets ../../../README.md"),
        ("exercises/lessons/en/average.md", "", "# Averages", "Did you mean averages?"),
        ("exercises/hints/en.toml", "", '[averages]\nrole_dice = ["Roll."]', "line 2: there is no exercise"),
        ("exercises/figures.py", "", "FIGURES = {'rolls': lambda rolldice: None}", "Did you mean roll_dice?"),
        (CHECKS, "range(1, 7)", "rang(1, 7)", "exercises/checks/averages.py, line 7: NameError"),
        (
            CHECKS,
            "range(1, 7)",
            "__import__('sys').exit(3)",
            "exercises/checks/averages.py, line 7: SystemExit",
        ),
        (CHECKS, "range(1, 7)", "range(1, 7", "exercises/checks/averages.py, line 7: SyntaxError"),
        (CHECKS, "call.n, 1 / 6", "call.m, 1 / 6", "exercises/checks/averages.py, line 16: AttributeError"),
        (
            SOLUTION,
            "n=600, rng=Rng(int(rng.integers(2**63)))",
            "rng=Rng(1), count=600",
            "count, which is not a parameter",
        ),
        (SOLUTION, "n=600", "n=lambda: 600", "cannot be sent to student code"),
        (SOLUTION, "n=600", "n=is_fair", "exercises.checks.averages, which is not loaded"),
        (CHECKS, "", "open(__file__.replace('averages.py', '../sides.txt')).close()", "sides.txt"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_found_and_placed(course, file, old, new, complaint):
    (course / "exercises/sides.txt").write_text("6")
    change(course, file, old, new)
    done = grader("verify", "roll_dice", "--course", course, "--jobs", 1)
    assert done.returncode != 0
    assert complaint in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("exercise", "old", "new", "complaint"),
    [
        ("moving_average", '" + 1", ""', '" + 1", " +"', "'last window missing' is not valid Python"),
        ("moving_average", '" + 1", ""', '"+1", ""', "'last window missing' replaces '+1'"),
        ("moving_average", "values=[1, 2, 6],", "[1, 2, 6],", "as in Call(x=1)"),
        ("moving_average", "6], width=2", "6]", "Make the call fit the solution"),
        ("moving_average", "    return [sum", "    values.append(0)\n    return [sum", 'changes=["NAME"]'),
        ("RunningMean", '"start, 1", "start, 0"', 'before="start += 1"', "only a function can have"),
        ("RunningMean", '.ask("mean")', "", "never looks at the object"),
        ("roll_dice", '"unfair die", "7", "6"', '"no six", "7", "6", cause="No 6."', "cause= is not used"),
        ("roll_dice", '"Is fair", is_fair', '"Is fair", print', "must yield each Suspicion"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_slip_in_a_declaration_is_one_fault_that_says_what_to_do(course, exercise, old, new, complaint):
    change(course, SOLUTION, old, new)
    printed = grader("verify", exercise, "--course", course, "--jobs", 1).stdout
    assert complaint in printed
    assert printed.endswith("\n1 fault.\n")


def test_a_solution_may_use_a_helper_and_another_modules_exercise(course):
    change(course, "solutions/tools.py", "", "from solutions.averages import moving_average as smooth\n")
    text = """from grader.checks import Call, exercise
from solutions.tools import smooth

@exercise(points=1, examples=[Call(values=[1, 2, 6])])
def largest_pair(values):
    "Return the largest mean of two neighbours."
    return max(smooth(values, 2))
"""
    change(course, "solutions/pairs.py", "", text)
    assert "The course is sound." in grader("verify", "pairs", "--course", course, "--jobs", 1).stdout
    grader("stubs", "--course", course)
    assert (course / "exercises/pairs.py").read_text("utf-8").startswith("def largest_pair")
    change(
        course, "solutions/pairs.py", "solutions.tools import", "exercises.averages import moving_average as"
    )
    assert "line 2: exercises/averages.py is only a stub" in grader("verify", "--course", course).stdout


def test_a_stub_that_python_cannot_import_is_a_fault(course):
    change(course, SOLUTION, "numbers = ", "globals()['ROLLS'] = 10\nnumbers = ")
    change(course, SOLUTION, "n: int, rng: np.random.Generator", "n: int = ROLLS, rng=None")
    done = grader("verify", "roll_dice", "--course", course)
    assert done.returncode == 1
    assert "its stub cannot be imported" in done.stdout
    assert "ROLLS" in done.stdout


def test_grading_gives_the_line_of_a_check_that_fails(course, tmp_path):
    change(course, CHECKS, "1 / 6", "1 / 0")
    students = {"example": {"averages.py": "def roll_dice(n, rng):\n    return rng.integers(1, 7, n)"}}
    result = grade(tmp_path, students, "--course", course)["example"]["exercises"]["roll_dice"]
    assert result["status"] == "undecided"
    assert "exercises/checks/averages.py, line 16: ZeroDivisionError" in result["feedback"]
    change(course, SOLUTION, "n=600", "n=SIX_HUNDRED")
    done = grader("grade", tmp_path / "class", "--course", course, "--out", tmp_path / "again")
    assert done.returncode == 2
    assert "solutions/averages.py, line 56: NameError" in done.stderr


def test_a_symbolic_judge_that_takes_only_lists_and_frozensets_accepts_other_containers(course, tmp_path):
    change(course, SOLUTION, "", "def faces():\n    'The faces, by parity.'\n    return {1, 3, 5}, {2, 4, 6}")
    change(course, SETTINGS, "", "[points.averages]\nfaces = 1")
    judge = """
from grader.checks import symbolic
def are_sets(answer):
    if not (isinstance(answer, list) and isinstance(answer[0], frozenset)):
        raise Wrong("wrong type", "Return a list of sets.")
faces = [symbolic("Are sets", are_sets)]
"""
    change(course, CHECKS, "", judge)
    students = {"example": {"averages.py": "def faces():\n    return {1, 3, 5}, {2, 4, 6}"}}
    assert grade(tmp_path, students, "--course", course)["example"]["score"] == 1
