"""Writing exercises with `@exercise`: the course on docs/adding-an-exercise.md, and changes to it."""

import gettext
import io
import zipfile
import zlib

import pytest
from helpers import ROOT, grade, grader, write_course
from student_home import Home

from grader.course import load_course
from grader.judge import stored
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, make_plan
from grader.publish.course_files import course_files
from grader.publish.stubs import holds_work, stub_module
from grader.run.local import FunctionRunner

COUNTER = '''
from dataclasses import dataclass
from math import inf, pi

from grader.checks import Call, exercise, mistake

START = 10
SECRET = 7
EXAMPLES = [Call(total=pi).then("add", x=1).ask("total")]


def helper(x):
    """Only the solution uses this."""
    return x + SECRET


@exercise(points=1, examples=EXAMPLES, mistakes=[mistake("subtracts", "+=", "-=", cause="It goes down.")])
@dataclass
class Counter:
    """A running total."""

    total: float = START

    def add(self, x, limit=inf):
        """Add x."""
        self.total += self._checked(x)

    def _checked(self, x):
        return helper(x) - SECRET
'''


@pytest.fixture
def course(tmp_path):
    yield write_course(ROOT / "docs/adding-an-exercise.md", tmp_path / "course")
    load_course(ROOT)


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def unpacked(archive):
    with zipfile.ZipFile(archive) as files:
        return {
            name: zlib.decompress(files.read(name)) if name.endswith(".cases") else files.read(name)
            for name in files.namelist()
            if name.startswith("exercises/")
        }


def test_the_course_is_sound_and_grades_a_class(course, tmp_path):
    assert grader("stubs", "--course", course).returncode == 1
    assert "The course is sound." in grader("verify", "--course", course).stdout
    students = {
        "author": {name: (course / "solutions" / name).read_text() for name in ("roots.py", "dice.py")},
        "halves": {"roots.py": "def square_root(x):\n    return 0.5 * x"},
        "hard-coded": {"roots.py": "def square_root(x):\n    return 3"},
        "halves-just-once": {"roots.py": "def square_root(x):\n    return 4.5"},
    }
    results = grade(tmp_path, students, "--course", course)
    assert {id: s["score"] for id, s in results.items()} == {**dict.fromkeys(students, 0), "author": 8}
    assert list(results["author"]["exercises"]) == ["square_root", "heron", "roll_dice"]
    assert results["halves"]["exercises"]["square_root"]["feedback"] in (
        ROOT / "docs/adding-an-exercise.md"
    ).read_text("utf-8")
    assert results["halves-just-once"]["exercises"]["square_root"]["mistake"] == "wrong value"


def test_a_handout_names_mistakes_from_results_alone_and_without_hypothesis(course, tmp_path, student_python):
    grader("handout", tmp_path / "handout", "--course", course)
    home = Home(tmp_path / "handout", student_python)
    assert home.run("-c", "import importlib.util as u; print(u.find_spec('hypothesis'))").stdout == "None\n"
    for content in unpacked(home.folder / "course.pyz").values():
        assert not any(code in content for code in (b"**0.5", b"x / guess", b"n -= 1", b"integers(1, 7"))
    home.write(
        roots="def square_root(x):\n    return x / 2\ndef heron(x, g, n):\n"
        "    return heron(x, (g + x / g) / 2, n - 1) if n else g",
        dice="def roll_dice(n, rng):\n    return rng.integers(1, 6, n)",
    )
    output = home.pytest("-v").stdout
    assert "2 failed, 1 passed" in output
    assert "That is half of x." in output and "6 came up 0 times" in output
    assert "A root is a power." in home.grader("hint", "square_root").stdout
    assert "no hints" in home.grader("hint", "heron").stdout


def test_grading_from_stored_cases_has_some_that_home_lacks(course, tmp_path):
    for name, content in course_files(load_course(course)).items():
        (tmp_path / "bundle" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bundle" / name).write_bytes(content)
    bundle = load_course(tmp_path / "bundle")
    plans = [make_plan(bundle, bundle.find("square_root"), seed, hidden=False) for seed in (HOME_SEED, 1)]
    known = {call.x: call.x**0.5 for call in plans[0].trials[0].calls}
    results = judge_all(plans, FunctionRunner(lambda x: known.get(x, 0)))
    assert [result.status for result in results] == ["passed", "failed"]


def test_a_week_gets_only_its_own_checks_hints_and_translations(tmp_path):
    (tmp_path / "week.toml").write_text('language = "zh_CN"\nexercises = ["robbins_monro.solve_level"]')
    files = course_files(load_course(ROOT, tmp_path / "week.toml"))
    load_course(ROOT)
    assert {name.removeprefix("exercises/checks/") for name in files if "/checks/" in name} == {
        "__init__.py",
        "paths.py",
        "robbins_monro.solve_level.cases",
    }
    assert "call.c" not in files["exercises/checks/paths.py"].decode()
    assert files["exercises/hints/zh_CN.toml"].count(b" = [") == 1
    translate = gettext.GNUTranslations(
        io.BytesIO(files["exercises/locale/zh_CN/LC_MESSAGES/messages.mo"])
    ).gettext
    own, other = "This path looks for g(w) = -c.", "alpha and beta have changed places."
    assert own in stored.strings_in(files["exercises/checks/robbins_monro.solve_level.cases"])
    assert translate(own) != own and translate(other) == other


def test_libraries_and_data_reach_the_handout(course, tmp_path):
    edit(course / "exercises/course.toml", '["numpy"]', '["numpy", "yaml"]\ndata = ["maps"]')
    assert "has no such file" in grader("handout", tmp_path / "handout", "--course", course).stderr
    (course / "exercises/maps").mkdir()
    for name in ("maps/a.txt", "stray.txt"):
        (course / "exercises" / name).write_text("..#")
    grader("handout", tmp_path / "handout", "--course", course)
    needs = 'dependencies = ["numpy>=2.0", "pytest>=8.2", "pyyaml", "sympy>=1.14"]'
    assert needs in (tmp_path / "handout/pyproject.toml").read_text()
    assert [name for name in unpacked(tmp_path / "handout/course.pyz") if name.endswith(".txt")] == [
        "exercises/maps/a.txt"
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("solutions/dice.py", "is_fair, many", "lambda runs: is_fair(runs), many", "a lambda"),
        ("solutions/dice.py", "is_fair, many", "many_rolls, many", "which is secret"),
        ("solutions/dice.py", "points=2", "points=1 + 1", "line 11: give the points of roll_dice"),
        ("solutions/dice.py", '"7", "6"', '"7", "6", "5"', "pairs of old and new text"),
        ("solutions/roots.py", "examples=[Call(x=9)]", "examples=[9]", "a list of Call(...) for examples"),
        ("solutions/roots.py", '"x**", "-x**"', '"y**", "-x**"', "'negative root' replaces 'y**'"),
        ("solutions/roots.py", "return x**0.5", "return x**0.5 + y", "'y' is not defined"),
        ("exercises/course.toml", ', "dice"', "", "modules must list each of dice, roots"),
    ],
)
def test_a_faulty_declaration_makes_no_handout(course, tmp_path, file, old, new, message):
    edit(course / file, old, new)
    done = grader("handout", tmp_path / "handout", "--course", course)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "handout").exists()


def test_a_stub_has_what_its_signatures_need_and_nothing_secret(course):
    edit(course / "exercises/course.toml", '"dice"', '"dice", "counter"')
    (course / "solutions/counter.py").write_text(COUNTER)
    stub = stub_module(load_course(course), "counter")
    assert not any(word in stub for word in ("SECRET", "helper", "_checked", "exercise", "EXAMPLES", "pi"))
    names = {"__name__": __name__}
    exec(stub, names)
    assert names["Counter"]().total == 10
    with pytest.raises(NotImplementedError):
        names["Counter"]().add(1)
    assert not holds_work(stub, stub)


@pytest.mark.parametrize("addition", ["  # try x**0.5", "\n    # try x**0.5", "\n    return 1"])
def test_a_comment_in_a_stub_is_work(course, addition):
    stub = stub_module(load_course(course), "roots")
    assert holds_work(stub.replace("NotImplementedError", f"NotImplementedError{addition}", 1), stub)
    assert not holds_work(stub.replace("Return the square root", "Give the root"), stub)


def test_an_edit_regrades_just_the_exercises_that_it_bears_on(course, tmp_path):
    clock = "    print(__import__('time').time_ns())\n    return 0\n"
    students = {"example": {"roots.py": f"def square_root(x):\n{clock}def heron(x, guess, n):\n{clock}"}}

    def outputs():
        results = grade(tmp_path, students, "--course", course)["example"]["exercises"]
        return {name: results[name]["output"] for name in ("square_root", "heron")}

    before = outputs()
    for edits, regraded in [
        ({"points=4": "points=5", "A root is a power.": "Think.", "np.sqrt(x)": "pow(x, 0.5)"}, set()),
        ({"one step too few": "too few steps"}, {"heron"}),
        ({"10**6": "10**5"}, {"square_root", "heron"}),
    ]:
        for old, new in edits.items():
            edit(course / "solutions/roots.py", old, new)
        after = outputs()
        assert {name for name in after if after[name] != before[name]} == regraded
        before = after
