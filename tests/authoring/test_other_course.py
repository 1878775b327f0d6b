"""A course written as the released docs showed, in lists named after its exercises, still works."""

import pytest
from helpers import ROOT, grade, grader, write_course


@pytest.fixture
def course(tmp_path):
    return write_course(ROOT / "tests/released/adding-an-exercise.md", tmp_path / "course")


def test_it_is_sound_and_grades_a_class(course, tmp_path):
    assert "The course is sound." in grader("verify", "--course", course).stdout
    grader("stubs", "--course", course)
    students = {
        "right": {"roots.py": (course / "solutions/roots.py").read_text()},
        "stub": {"roots.py": (course / "exercises/roots.py").read_text()},
        "hard-coded": {"roots.py": "def square_root(x):\n    return 3"},
        "wrong-for-large-x": {"roots.py": "def square_root(x):\n    return x**0.5 if x < 20 else 4"},
    }
    results = grade(tmp_path, students, "--course", course)
    assert {id: s["score"] for id, s in results.items()} == {**dict.fromkeys(students, 0), "right": 6}
    assert results["stub"]["exercises"]["roll_dice"]["status"] == "not started"
    # No example shows this one, so Hypothesis shrinks the case that does.
    assert "x = 20\n" in results["wrong-for-large-x"]["exercises"]["square_root"]["feedback"]


def test_stubs_never_replace_work(course):
    assert grader("stubs", "--course", course).returncode == 1
    assert grader("stubs", "--course", course).returncode == 0
    stub = course / "exercises/roots.py"
    work = stub.read_text().replace("raise NotImplementedError", "return 1")
    stub.write_text(work)
    assert "left alone" in grader("stubs", "--course", course).stdout
    assert stub.read_text() == work


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("exercises/checks/roots.py", "if root < 0", "if False", "'negative root' is not recognised"),
        ("exercises/checks/roots.py", "if not close(root**2, call.x)", "if False", "earns"),
        ("exercises/checks/roots.py", "600, 1 / 6", "600, 1 / 3", "the solution fails"),
        ("solutions/hidden/roots.py", "expect(value, roots.square_root(call.x))", "None", "hard-coding"),
        ("solutions/catalogue/roots.py", 'mistake("unfair die", "7", "6"),', "", "needs a right alternative"),
    ],
)
def test_verify_finds_an_unsound_course(course, file, old, new, complaint):
    (course / file).write_text((course / file).read_text().replace(old, new))
    done = grader("verify", "--course", course)
    assert done.returncode == 1
    assert complaint in done.stdout


def test_a_check_that_fails_is_never_a_zero(course, tmp_path):
    checks = course / "exercises/checks/roots.py"
    checks.write_text(checks.read_text().replace("root < 0", "1 / 0"))
    students = {"right": {"roots.py": (course / "solutions/roots.py").read_text()}}
    student = grade(tmp_path, students, "--course", course)["right"]
    assert student["provisional"]
    assert (student["exercises"]["square_root"]["status"], student["score"]) == ("undecided", 2)


def test_a_course_that_cannot_be_imported_gets_one_line(course, tmp_path):
    (course / "exercises/checks/roots.py").write_text("import missing_library")
    done = grader("grade", course / "solutions/roots.py", "--course", course, "--out", tmp_path / "out")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "missing_library" in done.stderr
