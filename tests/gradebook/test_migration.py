"""tests/released/results was written by version 0.1.0 from class.zip, with a roster and four overrides.

That of 1005 was made for an earlier upload.
"""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZipFile

import pytest
from helpers import ROOT, read_results, solution
from term import grades, refused, run

RELEASED = ROOT / "tests/released"
GRADES = {
    "1001": "7",
    "1002": "6",
    "1003": "5 (provisional)",
    "1004": "6",
    "1005": "5 (provisional)",
    "1006": "4.5",
    "1007": "not graded",
}


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "desk"))


@contextmanager
def stored_summary(id):
    """What the release stored of a student, to be changed."""
    with closing(sqlite3.connect("results/gradebook.sqlite")) as connection, connection:
        (text,) = connection.execute("SELECT summary FROM students WHERE id = ?", [id]).fetchone()
        yield (summary := json.loads(text))
        connection.execute("UPDATE students SET summary = ? WHERE id = ?", [json.dumps(summary), id])


def test_a_released_folder_opens_whole():
    run("export", "--feedback")
    assert grades() == GRADES
    after = read_results(Path("results"))
    for id, old in read_results(RELEASED / "results").items():
        old["provisional"] |= id == "1005"
        for name, exercise in old.pop("exercises").items():
            exercise["feedback"] = exercise["feedback"].removesuffix(
                "\nYour instructor will decide this one."
            )
            assert exercise.items() <= after[id]["exercises"][name].items()
        for note, new in zip(old.pop("files"), after[id]["files"], strict=True):
            assert note.items() <= new.items()
        assert old.items() <= after[id].items()
    assert "samples" in Path("results/feedback/1002.html").read_text("utf-8")  # the student's code
    assert "Handed in on paper" in run("history")
    with closing(sqlite3.connect("results/gradebook-format-1.sqlite")) as copy:
        assert copy.execute("SELECT count(*) FROM overrides").fetchone() == (4,)


def test_it_keeps_its_grades_its_roster_and_its_seed_when_it_is_graded_again():
    run("grade", "class.zip", "--settings", "settings.toml")
    assert grades() == GRADES
    assert read_results(Path("results"))["1007"]["name"] == "Example G"
    assert '"seed": "1"' in Path("results/results.json").read_text("utf-8")


@pytest.mark.parametrize("was_there", [True, False])
def test_a_module_that_the_release_lacked_is_new_work_only_if_its_file_is(was_there):
    students = ("1001", "1002", "1003", "1005")
    with ZipFile("class.zip", "a") as download:
        for id in students:
            download.writestr(f"{id}/bounds.py", solution("bounds"))
    if not was_there:
        assert "this work is on bounds" in refused("grade", "class.zip", "--settings", "settings.toml")
        return
    for id in students:
        with stored_summary(id) as summary:
            summary["files"].append({"path": "bounds.py", "fate": "ignored", "reason": "holds no answer"})
    run("grade", "class.zip", "--settings", "settings.toml")
    # Nothing shows that bounds.py is as it was, so an override keeps its score but is to be confirmed.
    assert grades() == GRADES | {"1002": "6 (provisional)"}


def test_a_document_that_the_release_ignored_holds_a_zero_at_once():
    with stored_summary("1001") as summary:
        summary["exercises"][0] |= {"status": "not started", "score": 0.0}
        for name in ("proofs.pdf", "samples.csv"):
            summary["files"].append(
                {"path": name, "fate": "ignored", "reason": "not Python code or a notebook"}
            )
    run("export", "--feedback")
    assert read_results(Path("results"))["1001"]["doubts"] == [{"kind": "file", "subject": "proofs.pdf"}]


def test_a_migration_that_fails_changes_nothing():
    with closing(sqlite3.connect("results/gradebook.sqlite")) as connection, connection:
        connection.execute("UPDATE meta SET value = '{' WHERE key = 'roster'")
    assert "damaged" in refused("history")
    with closing(sqlite3.connect("results/gradebook.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
        assert connection.execute("SELECT count(*) FROM overrides").fetchone() == (4,)
