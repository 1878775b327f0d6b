"""Whose files are whose: folders, nbgrader and the platforms."""

import os
import pickle
import subprocess
import sys

import platforms
import pytest
from helpers import all_work
from platforms import PLATFORMS, Person, notebook, write_tree, zipped

from grader.course import load_course
from grader.errors import UserError
from grader.intake import read_submissions


def answer(mark):
    return f"def batch_mean(samples):\n    return {mark!r}\n"


A, B = answer("a"), answer("b")
SGD = "def sgd(grad, draw, w1, step, n):\n    return [w1]\n"
PEOPLE = [
    Person("0024001", "张三", {"mean.py": answer(1)}),
    Person("0024002", "张三", {"作业_1_2_六.py": answer(2)}, late=True),
    Person("0024003", "Zoé Example-Two", {"work.zip": zipped({"代码/mean.py": answer(3)})}),
]


def read(path, **options):
    intake = read_submissions(path, load_course(), **options)
    intake.students = pickle.loads(pickle.dumps(intake.students))  # as a worker gets them
    return intake


def read_zip(tmp_path, files):
    return read(write_tree(tmp_path, {"download.zip": zipped(files)}) / "download.zip")


def means(intake):
    return {s.id: s.sources["mean"].text if "mean" in s.sources else None for s in all_work(intake)}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ada/mean.py": A}, {"ada": A}),
        ({"ada/exercises/mean.py": A, "ada/figures/a.png": "", "ada/data/": ""}, {"ada": A}),
        ({"ada/handout/exercises/mean.py": A}, {"ada": A}),
        ({"ada/lecture6/mean.py": A, "ada/lecture6/timestamp.txt": ""}, {"ada": A}),
        ({"ada/part1/mean.py": A, "ada/part2/gradient_descent.py": SGD}, {"ada": A}),
        ({"ada/mean.py": A, "ada/extra/gradient_descent.py": SGD}, {"ada": A}),
        ({"ada/mean.py": A, "ada/packed.zip": zipped({"mean.py": A})}, {"ada": A}),
        ({"ada/mean.py": A, "ada/backup/mean.py": B}, {"ada": A}),
        ({"ada/mean.py": A, "ada/fig_1_2_a.png": "", "ada/try_1_2_b.py": ""}, {"ada": A}),
        ({"ada/exercises/mean.py": A, "ada/grader/course.py": "", "ada/examples/x/mean.py": B}, {"ada": A}),
        (
            {"solutions/mean.py": A, "solutions/hidden/mean.py": B, "solutions/catalogue/a.py": B},
            {"solutions": A},
        ),
        ({"ada.py": A}, {"ada": A}),
        ({"ada.zip": zipped({"folder/mean.py": A, "__MACOSX/folder/._mean.py": ""})}, {"ada": A}),
        ({"class/ada/mean.py": A}, {"ada": A}),
        ({"class/ada/20240924-hw/mean.py": A}, {"ada": A}),
        ({"week/ada/deep/er/mean.py": A}, {"ada": A}),
        ({"class/ada/first/mean.py": A, "class/ada/second/mean.py": B}, {"ada": None}),
        ({"week/ada/mean.py": A, "week/mean.py": B, "week/README.md": ""}, {"ada": A}),
        ({"week/ada/mean.py": A, "week/bob/": "", "week/eve.rar": ""}, {"ada": A, "bob": None, "eve": None}),
        (
            {"week/ada/mean.py": A, "week/bob.zip": zipped({"mean.py": B}), "week/mean.py": ""},
            {"ada": A, "bob": B},
        ),
        ({"week/ada/mean.py": A, "week/hidden/mean.py": B}, {"ada": A, "hidden": B}),
        ({"week/s_1_a/mean.py": A, "week/s_2_3_b/mean.py": B}, {"s_1_a": A, "s_2_3_b": B}),
        ({"week/all/ada/mean.py": A, "week/all/bob/mean.py": B}, {"ada": A, "bob": B}),
        ({f"week/v{n}/mean.py": A for n in (1, 2, 3)}, {"v1": A, "v2": A, "v3": A}),
        ({f"week/submission_{n}/mean.py": A for n in (1, 2)}, {"submission_1": A, "submission_2": A}),
        ({"week/ada/a.pdf": "", "week/bob/b.pdf": ""}, {"ada": None, "bob": None}),
        ({"class.zip": zipped({"class/ada/mean.py": A})}, {"ada": A}),
        ({"week.zip": zipped({"week/ada/mean.py": A, "week/bob/mean.py": B})}, {"ada": A, "bob": B}),
        (
            {
                "week/20240924-ada.zip": zipped({"mean.py": A}),
                "week/20240924-bob.zip": zipped({"mean.py": B}),
            },
            {"20240924-ada": A, "20240924-bob": B},
        ),
    ],
    ids=lambda files: " ".join(files),
)
def test_one_submission_is_told_from_a_class(tmp_path, files, expected):
    (path,) = write_tree(tmp_path, files).iterdir()
    intake = read(path)
    assert means(intake) == expected
    assert len(intake) == len(expected)


def test_files_of_no_student_are_listed(tmp_path):
    earlier = {f"last/{name}": "" for name in ("results.json", "grades.csv", "feedback/ada.html")}
    files = {
        "ada/mean.py": A,
        "bob/mean.py": B,
        "mean.py": A,
        "README.md": "",
        ".git/a": "",
        "out/mean.py": A,
    }
    intake = read(write_tree(tmp_path, files | earlier), skip=tmp_path / "out")
    assert means(intake) == {"ada": A, "bob": B}
    fates = {".git": "ignored", "README.md": "ignored", "last": "ignored", "mean.py": "flagged"}
    assert {note.path: note.fate for note in intake.strays} == fates


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "does not exist"),
        ("empty", "no submission"),
        ("notes", "no submission"),
        ("a.pdf", "no submission"),
        ("empty.zip", "no submission"),
        ("bad.zip", "damaged"),
    ],
)
def test_a_path_without_submissions_gets_one_line(tmp_path, name, cause):
    files = {
        "empty/.DS_Store": "",
        "notes/README.md": "",
        "a.pdf": "",
        "empty.zip": zipped({}),
        "bad.zip": "?",
    }
    with pytest.raises(UserError, match=rf"\A.*{name} .*{cause}.*\Z"):
        read(write_tree(tmp_path, files) / name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_name_can_be_stored_and_stays_distinct(tmp_path):
    names = ["张三".encode("gbk"), b"a\xff", b"a\xfe", b"a\x1b[2J", b"a\n"]
    intake = read(write_tree(tmp_path, {f"{os.fsdecode(n)}/{os.fsdecode(n)}.py": A for n in names}))
    assert set(means(intake)) == {"张三", "a\xa0", "a■", "a%1B[2J", "a%0A"}
    assert set(means(intake).values()) == {A}


@pytest.mark.parametrize("assignment", ["lecture6", "ps3"])
@pytest.mark.parametrize("start", [".", "submitted"])
def test_nbgrader(tmp_path, assignment, start):
    files = {
        "nbgrader_config.py": "",
        f"source/{assignment}/mean.ipynb": notebook(B),
        f"submitted/ada/{assignment}/mean.ipynb": notebook(A),
        f"submitted/ada/{assignment}/timestamp.txt": "2024-09-24 21:26:00.123456 UTC",
        "submitted/ada/ps1/a.ipynb": notebook(B if assignment == "lecture6" else ""),
        "submitted/bob/ps1/a.ipynb": notebook(""),
    }
    intake = read(write_tree(tmp_path, files) / start)
    ada, bob = all_work(intake)
    assert (intake.layout, ada.id, ada.submitted_at) == ("nbgrader", "ada", "2024-09-24T21:26:00+00:00")
    assert A in ada.sources["mean"].text
    assert bob.problem


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("form", ["zip", "unflagged", "unpacked", "wrapped", "in a folder"])
@pytest.mark.parametrize("size", [1, 3])
def test_a_download_is_recognised(tmp_path, platform, form, size):
    files = PLATFORMS[platform](PEOPLE[:size])
    forms = {
        "zip": {"a.zip": zipped(files)},
        "unflagged": {"a.zip": zipped(files, "gbk" if platform == "Chaoxing" else "utf-8")},
        "unpacked": {f"a/{name}": content for name, content in files.items()},
        "wrapped": {"a.zip": zipped({f"outer/{name}": content for name, content in files.items()})},
        "in a folder": {"class/a.zip": zipped(files)},
    }
    intake = read(*write_tree(tmp_path, forms[form]).iterdir())
    assert intake.layout == platform
    assert means(intake) == {person.id: answer(n) for n, person in enumerate(PEOPLE[:size], start=1)}
    assert all_work(intake)[0].name == "张三"
    assert all(note.fate == "ignored" for note in intake.strays)


@pytest.mark.parametrize(
    "files",
    [
        platforms.moodle(PEOPLE, "assignsubmission_file_/"),
        platforms.moodle(PEOPLE, "assignsubmission_file_"),
        platforms.moodle(PEOPLE, "文件提交/"),
        platforms.moodle(PEOPLE, "Dateiabgabe_"),
        platforms.blackboard(PEOPLE, word="尝试"),
        {name: text for name, text in platforms.blackboard(PEOPLE).items() if not name.endswith(".txt")},
        platforms.brightspace(PEOPLE, separator=" - "),
        platforms.brightspace(PEOPLE, time="2024年9月24日 下午926"),
    ],
    ids=lambda files: list(files)[-1],
)
def test_variants_of_the_formats(tmp_path, files):
    assert means(read_zip(tmp_path, files)) == {p.id: answer(n) for n, p in enumerate(PEOPLE, start=1)}


def test_canvas_marks_late_anonymous_and_text_entries(tmp_path):
    files = {"ada_1_10_mean-1.py": A, "LATE_anon_x7Yz_11_mean.py": B, "bob_LATE_2_text.html": "", "c.py": A}
    intake = read_zip(tmp_path, files | {"emailed/mean.py": B})
    assert means(intake) == {"1": A, "2": None, "emailed": B, "x7Yz": B}
    assert [s.late for s in all_work(intake)] == [False, True, None, True]
    assert [(note.path, note.fate) for note in intake.strays] == [("c.py", "flagged")]


def test_a_blackboard_username_may_hold_underscores(tmp_path):
    people = [Person("s_ada", "Ada", {"mean.py": A}), Person("s_bob", "Bob", {"mean.py": B})]
    assert means(read_zip(tmp_path, platforms.blackboard(people))) == {"s_ada": A, "s_bob": B}


@pytest.mark.parametrize(
    ("build", "first", "last", "shown"),
    [
        (platforms.blackboard, "2024-09-24-09-00-00", "2024-10-01-08-00-05", "2024-10-01T08:00:05"),
        (platforms.brightspace, "Sep 24, 2024 926 PM", "Oct 1, 2024 1205 AM", "2024-10-01T00:05:00"),
        (
            platforms.brightspace,
            "24 September 2024 1259 PM",
            "24 September 2024 126 PM",
            "2024-09-24T13:26:00",
        ),
    ],
)
def test_the_latest_attempt_counts(tmp_path, build, first, last, shown):
    earlier = build([Person("1", "Ada", {"mean.py": A, "gradient_descent.py": SGD})], first)
    (ada,) = all_work(read_zip(tmp_path, build([Person("1", "Ada", {"mean.py": B})], last) | earlier))
    assert (list(ada.sources), ada.sources["mean"].text, ada.submitted_at) == (["mean"], B, shown)
    (flagged,) = [note for note in ada.files if note.fate == "flagged"]
    assert "gradient_descent, which the latest lacks" in flagged.reason


def test_attempts_that_cannot_be_ordered_are_not_guessed(tmp_path):
    (ada,) = all_work(
        read_zip(tmp_path, {"1-5 - Ada - 2024年9月/mean.py": A, "1-5 - Ada - 2024年10月/mean.py": B})
    )
    assert "different copies" in ada.problem


def test_gradescope_groups_and_missing_or_shared_sids(tmp_path):
    metadata = """
        submission_1:
          :submitters:
          - {":name": Ada, ":sid": 007, ":email": ada@example.edu}
          - {":name": Bob, ":sid": null, ":email": bob@example.edu}
          :created_at: &1 2024-09-24 21:26:00.000000000 -07:00
          :history:
          - :submitters: [{":sid": 5}]
        submission_2:
          :submitters: [{":sid": 1, ":email": eve@example.edu}]
          :created_at: *1
        submission_3:
          :submitters: [{":sid": 1, ":email": ivy@example.edu}]
    """
    files = {"submission_metadata.yml": metadata, "submission_1/mean.py": A, "submission_2/mean.py": B}
    intake = read_zip(tmp_path, files)
    assert means(intake) == {"007": A, "bob@example.edu": A, "eve@example.edu": B, "ivy@example.edu": None}
    assert [s.submitted_at for s in all_work(intake)] == ["2024-09-24T21:26:00-07:00"] * 3 + [None]


@pytest.mark.parametrize("metadata", ["a: [", "[" * 10**5, "\0"], ids=len)
def test_gradescope_with_damaged_metadata_is_still_graded(tmp_path, metadata):
    intake = read_zip(tmp_path, {"submission_metadata.yml": metadata, "submission_1/mean.py": A})
    assert means(intake) == {"submission_1": A}
    assert [note.fate for note in intake.strays] == ["flagged"]


def test_an_escape_in_the_platforms_zip_stops_one_student(tmp_path):
    eve = Person("2", "Eve", {"mean.py": B, "../Ada_1_assignsubmission_file/mean.py": B})
    intake = read_zip(tmp_path, platforms.moodle([Person("1", "Ada", {"mean.py": A}), eve]) | {"../a.py": B})
    assert means(intake) == {"1": A, "2": None}
    assert [note.fate for note in intake.strays] == ["flagged"]


def test_intake_imports_no_heavy_library():
    code = "import sys, grader.intake; print({'numpy', 'sympy', 'nbformat', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
