"""A second run does only what is new, and nothing that happens to a run loses or changes a grade."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from helpers import GRADER, grade, grader, read_results, solution, write_class

RIGHT = {"mean.py": solution("mean")}
WRONG = {"mean.py": solution("mean", update_mean="return w - (w - x) / (k + 1)")}
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux processes")


def regrade(folder, *options):
    done = grader("grade", folder / "class", "--out", folder / "out", *options)
    return done.stdout, read_results(folder / "out")


def outputs(out):
    """Every file but the gradebook. The report is left out too, since it tells what a run has changed."""
    files = [out / "results.json", out / "grades.csv", *(out / "feedback").iterdir()]
    return {path.name: path.read_bytes() for path in files}


def test_a_second_run_grades_only_what_changed_and_shows_who_moved(tmp_path):
    grade(tmp_path, {"example-a": RIGHT, "example-b": WRONG})
    before = outputs(tmp_path / "out")
    assert "2 unchanged." in regrade(tmp_path)[0]
    assert outputs(tmp_path / "out") == before
    write_class(tmp_path / "class", {"example-b": RIGHT, "example-c": WRONG})
    shown, results = regrade(tmp_path)
    assert {"1 unchanged", "1 graded again", "1 graded"} == set(shown.splitlines()[0].rstrip(".").split(", "))
    assert any("example-b" in line and "10" in line and "13" in line for line in shown.splitlines())
    assert [student["score"] for student in results.values()] == [13, 13, 10]


def test_only_the_exercise_whose_checks_changed_is_graded_again(tmp_path, project_copy):
    course = shutil.copytree(project_copy, tmp_path / "course")
    clocked = "print(__import__('time').time_ns())\nreturn samples.mean(axis=0)"
    files = {"mean.py": solution("mean", batch_mean=clocked, tracking_step="return 0.1")}
    before = grade(tmp_path, {"example": files}, "--course", course)["example"]
    checks = course / "exercises/checks/tracking.py"
    checks.write_text(checks.read_text().replace("200, 0.05", "200, 0.06"))
    after = regrade(tmp_path, "--course", course)[1]["example"]
    assert (before["score"], after["score"]) == (11, 13)
    assert before["exercises"]["batch_mean"]["output"] == after["exercises"]["batch_mean"]["output"] != ""


def test_an_appeal_is_replayed_from_the_gradebook_alone(tmp_path):
    feedback = grade(tmp_path, {"example": WRONG})["example"]["exercises"]["update_mean"]["feedback"]
    shutil.rmtree(tmp_path / "class")
    done = grader("replay", "example", "update_mean", "--out", tmp_path / "out")
    assert done.returncode == 0
    assert "failed, 0/3 (as stored)" in done.stdout
    assert all(line in done.stdout for line in feedback.splitlines())


def test_overrides_survive_regrading_and_are_flagged_when_the_work_changes(tmp_path):
    grade(tmp_path, {"example": WRONG})
    out = ("--out", tmp_path / "out")
    assert (
        grader("override", "example", "update_mean", "--score", 2, "--reason", "Appeal", *out).returncode == 0
    )
    assert read_results(tmp_path / "out")["example"]["score"] == 12
    assert "Appeal" in (tmp_path / "out/feedback/example.html").read_text("utf-8")
    student = regrade(tmp_path, "--seed", 2)[1]["example"]
    assert student["exercises"]["update_mean"]["override"] == {"score": 2, "reason": "Appeal", "stale": False}
    write_class(tmp_path / "class", {"example": RIGHT})
    student = regrade(tmp_path)[1]["example"]
    assert student["score"] == 12
    assert student["exercises"]["update_mean"]["override"]["stale"]
    grader("override", "example", "update_mean", "--remove", *out)
    assert read_results(tmp_path / "out")["example"]["score"] == 13

    for refused in (
        ("nobody", "--score", 1, "--reason", "x"),
        ("example", "no_such_exercise", "--score", 1, "--reason", "x"),
        ("example", "update_mean", "--score", 4, "--reason", "x"),
        ("example", "--score", "nan", "--reason", "x"),
        ("example", "--score", 1),
        ("example", "--remove"),
        ("example", "", "--score", 1, "--reason", "x"),
    ):
        done = grader("override", *refused, *out)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_roster_lists_those_who_handed_in_nothing(tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n007,Example A\n008,Example B\n")
    write_class(tmp_path / "class", {"007": RIGHT})
    done = grader("grade", tmp_path / "class", "--out", tmp_path / "out", "--roster", tmp_path / "roster.csv")
    assert done.returncode == 0
    results = regrade(tmp_path)[1]
    assert [(s["name"], s["status"], s["score"]) for s in results.values()] == [
        ("Example A", "graded", 13),
        ("Example B", "not graded", None),
    ]


def test_students_who_leave_the_folder_keep_their_overrides(tmp_path):
    grade(tmp_path, {"example-a": RIGHT, "example-b": WRONG})
    grader("override", "example-b", "--score", 50, "--reason", "Oral exam", "--out", tmp_path / "out")
    (tmp_path / "class/example-b").rename(tmp_path / "aside")
    assert list(regrade(tmp_path)[1]) == ["example-a"]
    assert not (tmp_path / "out/feedback/example-b.html").exists()
    (tmp_path / "aside").rename(tmp_path / "class/example-b")
    assert regrade(tmp_path)[1]["example-b"]["score"] == 50


def test_grading_one_student_keeps_the_work_of_the_others_on_the_roster(tmp_path):
    (tmp_path / "roster.csv").write_text("id\nexample-a\nexample-b\n")
    grade(tmp_path, {"example-a": RIGHT, "example-b": WRONG}, "--roster", tmp_path / "roster.csv")
    grader("grade", tmp_path / "class/example-a", "--out", tmp_path / "out")
    assert read_results(tmp_path / "out")["example-b"]["score"] == 10


def test_changed_points_flag_an_override_and_settings_cannot_be_forgotten(tmp_path):
    grade(tmp_path, {"example": WRONG})
    grader(
        "override", "example", "update_mean", "--score", 3, "--reason", "Appeal", "--out", tmp_path / "out"
    )
    (tmp_path / "settings.toml").write_text("[points]\nmean.update_mean = 10\n")
    student = regrade(tmp_path, "--settings", tmp_path / "settings.toml")[1]["example"]
    assert student["exercises"]["update_mean"]["override"]["stale"]
    assert "--settings" in grader("grade", tmp_path / "class", "--out", tmp_path / "out").stderr


def test_no_option_can_aim_at_the_results_or_a_student(tmp_path):
    grade(tmp_path, {"example-a": RIGHT, "example-b": WRONG})
    out, before = tmp_path / "out", outputs(tmp_path / "out")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    for command in (
        ("export", "--feedback", "--out", out, "--to", out / "gradebook.sqlite"),
        ("grade", tmp_path / "class", "--out", out, "--roster", out / "grades.csv"),
        ("grade", tmp_path / "class", "--out", tmp_path / "class/example-a"),
        ("grade", tmp_path / "class", "--out", tmp_path / "loop"),
        ("grade", tmp_path / "loop", "--out", out),
    ):
        assert grader(*command).returncode == 2
    assert "2 unchanged." in regrade(tmp_path)[0]
    assert outputs(out) == before


def test_a_gradebook_that_cannot_be_read_is_refused_and_kept(tmp_path):
    grade(tmp_path, {"example": RIGHT})
    book = tmp_path / "out/gradebook.sqlite"
    with closing(sqlite3.connect(book)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "newer" in grader("grade", tmp_path / "class", "--out", tmp_path / "out").stderr
    book.write_text("not a database at all")
    assert grader("grade", tmp_path / "class", "--out", tmp_path / "out").returncode == 2
    assert book.read_text() == "not a database at all"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A class with random and wrong answers in it, and what grading it gives."""
    folder = tmp_path_factory.mktemp("undisturbed")
    draws = [
        "np.random.rand(n, 2)",
        "np.random.default_rng().random((n, 2)) ** 1.4",
        "rng.random((n, 2)) ** 2",
    ]
    students = {
        f"example-{n:02}": {
            **(RIGHT, WRONG)[n % 2],
            "gradient_descent.py": f"# {n}\nimport numpy as np\n"
            f"def sample_square(side, n, rng):\n    return ({draws[n % 3]} - 0.5) * side",
        }
        for n in range(40)
    }
    assert len({student["score"] for student in grade(folder, students, "--jobs", 2).values()}) > 2
    return folder / "class", outputs(folder / "out")


def start(submissions, out):
    arguments = ["grade", submissions, "--out", out, "--seed", "1", "--jobs", "2"]
    return psutil.Popen([*GRADER, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for_pages(process, out, count):
    while process.poll() is None and len(list(out.glob("feedback/*.html"))) < count:
        time.sleep(0.004)


def test_one_worker_gives_the_same_files(undisturbed, tmp_path):
    submissions, expected = undisturbed
    grader("grade", submissions, "--out", tmp_path, "--seed", 1, "--jobs", 1, command=GRADER)
    assert outputs(tmp_path) == expected


@posix
def test_a_run_killed_at_20_moments_resumes_with_nothing_lost(undisturbed, tmp_path):
    submissions, expected = undisturbed
    dice, killed = random.Random(6), 0
    # Some moments are in the start-up, most among the students, and the last in the writing of the class's files.
    for pages in [0, 0, 0, 0, *range(1, 29, 2), 39, 40]:
        process = start(submissions, tmp_path)
        wait_for_pages(process, tmp_path, pages)
        time.sleep(dice.uniform(0, 0.004 if pages else 0.5))
        with suppress(psutil.NoSuchProcess):
            process.send_signal(dice.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        process.communicate()
        killed += process.returncode < 0
    assert killed == 20
    assert grader("grade", submissions, "--out", tmp_path).returncode == 0
    assert outputs(tmp_path) == expected


@posix
@pytest.mark.parametrize(
    "descent", [[-1], [0], [0, -1], [0, -1, 0]], ids=["worker", "trunk", "server", "student-process"]
)
def test_killing_a_process_mid_run_changes_nothing(undisturbed, tmp_path, descent):
    submissions, expected = undisturbed
    process = start(submissions, tmp_path)
    for pages in (4, 22):
        wait_for_pages(process, tmp_path, pages)
        killed = False
        while not killed:
            assert process.poll() is None
            with suppress(psutil.Error, IndexError):
                victim = process
                for place in descent:
                    victim = sorted(victim.children(), key=psutil.Process.create_time)[place]
                victim.kill()
                killed = True
    assert process.communicate()[1] == ""
    assert outputs(tmp_path) == expected


@posix
def test_two_runs_cannot_share_a_folder(undisturbed, tmp_path):
    submissions, expected = undisturbed
    first = start(submissions, tmp_path)
    wait_for_pages(first, tmp_path, 1)
    first.suspend()
    try:
        second = grader("grade", submissions, "--out", tmp_path)
    finally:
        first.resume()
    assert "Another grader command" in second.stderr
    first.communicate()
    assert outputs(tmp_path) == expected


@posix
@pytest.mark.parametrize("size", ["100k", "2m"])
def test_a_run_on_a_full_disk_resumes_once_there_is_room(undisturbed, tmp_path, size):
    submissions, expected = undisturbed
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    small = tmp_path / "small"
    small.mkdir()
    script = (
        f'mount -t tmpfs -o size={size} tmpfs "$1" && "${{@:3}}"; status=$?; cp -r "$1" "$2"; exit $status'
    )
    on_small_disk = [*private, "bash", "-c", script, "-", small, tmp_path / "out", *GRADER]
    done = grader("grade", submissions, "--out", small, "--seed", 1, command=on_small_disk)
    assert done.returncode == 2
    assert "full" in done.stderr or "No space" in done.stderr
    grader("grade", submissions, "--out", tmp_path / "out", "--seed", 1)
    assert outputs(tmp_path / "out") == expected
