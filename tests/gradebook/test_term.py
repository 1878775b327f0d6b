"""The term of docs/instructors.md, played with that page's own settings, sheets and commands.

Every grade below was worked out by hand from the page's rules.
"""

import csv
import re
import shlex
from pathlib import Path

from helpers import ROOT, solution
from platforms import Person, download
from term import grades, run, student, timed_download, write

MANUAL = (ROOT / "docs/instructors.md").read_text("utf-8")
RIGHT = {"mean.py": solution("mean")}  # 2 + 3 + 3 + 3 + 2 = 13
OFF_BY_ONE = {"mean.py": solution("mean", update_mean="return w - (w - x) / (k + 1)")}  # loses 3, and is 10
NO_TRACKING = {"mean.py": solution("mean", tracking_step="raise NotImplementedError")}  # loses 2, and is 11
ROOTS = {"robbins_monro.py": solution("robbins_monro")}  # 5 + 3 + 3 + 3 + 2 = 16
NO_DVORETZKY = {"robbins_monro.py": solution("robbins_monro", dvoretzky="raise NotImplementedError")}  # 14
SHEET = """Student,ID,Section,Homework 1 (11),Homework 2 (12)
Points Possible,,,10.00,20.00
""" + "".join(f"Example {id},{id},A,,\n" for id in range(1001, 1007))


def follow(heading, code=0):
    """Write the files that a section of the manual shows, and run its commands."""
    section = re.split(r"^## ", MANUAL, flags=re.MULTILINE)
    (text,) = [part for part in section if re.match(rf"\d+\. {heading}\n", part)]
    for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL):
        write(name, content)
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
    assert lines
    return "".join(run(*shlex.split(line, comments=True)[1:], code=code) for line in lines)


def uploaded(path, column):
    with Path(path).open(encoding="utf-8-sig") as file:
        return [row[column] for row in csv.DictReader(file) if row["ID"]]


def test_a_term(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("roster.csv", "id,name\n" + "".join(f"{id},Example {id}\n" for id in range(1001, 1007)))
    write("grades-from-canvas.csv", SHEET)
    follow("Hand out")

    timed_download(
        "hw1.zip",
        {
            "1001": (RIGHT, "2026-10-09-20-00-00"),
            "1002": (OFF_BY_ONE, "2026-10-10-00-10-00"),  # within the grace
            "1003": (RIGHT, "2026-10-11-09-00-00"),  # on the second day
            "1004": (
                NO_TRACKING | {"tracking.pdf": "%PDF-1.4"},
                "2026-10-12-18-00-00",
            ),  # within the extension
        },
    )
    follow("Grade")
    # 13/13 = 10; 10/13 = 7.69; 10 less 20% = 8; 11/13 = 8.46, beside a document; two are absent.
    expected = {
        "1001": "10",
        "1002": "7.69",
        "1003": "8",
        "1004": "8.46 (provisional)",
        "1005": "0",
        "1006": "0",
    }
    assert grades("hw1") == expected

    follow("Settle what the report asks")
    expected["1004"] = "9.23"  # 12/13
    assert grades("hw1") == expected

    write("mean.py", OFF_BY_ONE["mean.py"])
    follow("Add a late file")
    expected["1005"] = "5.38"  # 7.69 less 30% = 5.383
    assert grades("hw1") == expected

    follow("Bonuses, penalties and assistants' sheets")
    # 10 + 0.5; 7.69 + 1; 8 × 0.5; 1005 has 11.5/13 = 8.85, less 30% = 6.195; 1006 is set to 7.
    expected |= {"1001": "10.5", "1002": "8.69", "1003": "4", "1005": "6.2", "1006": "7"}
    assert grades("hw1") == expected

    assert "failed, 0/3 (as stored)" in follow("Appeals")
    expected["1002"] = "10.23"  # 12/13 = 9.23, and the bonus stays
    assert grades("hw1") == expected
    bonus, appeal = student("1002", "hw1")["history"]
    assert (bonus["by"], appeal["replaced"]) == ("Assistant A", 0)

    settings = Path("hw1.toml").read_text("utf-8")
    write("hw1.toml", settings.replace("[late]", "[points]\nmean.incremental_mean = 0\n\n[late]"))
    assert follow("Change the points or the policy").startswith("5 unchanged, 1 handed in nothing.")
    # Out of 10 points: 1002 has 9 + 1; 1004 has 9; 1005 has 8.5, less 30% = 5.95.
    expected |= {"1002": "10", "1004": "9", "1005": "5.95"}
    assert grades("hw1") == expected

    follow("Upload")
    assert uploaded("hw1/filled.csv", "Homework 1 (11)") == ["10.5", "10", "4", "9", "5.95", "7"]

    people = [Person("1001", "Example 1001", NO_DVORETZKY), Person("1003", "Example 1003", ROOTS)]
    download(Path("hw2.zip"), "Canvas", people)
    write("grades-from-canvas.csv", Path("hw1/filled.csv").read_text("utf-8"))
    follow("The next homework")
    # 14/16 of 20 = 17.5. Nothing of the first homework comes along.
    assert uploaded("hw2/filled.csv", "Homework 2 (12)") == ["17.5", "0", "20", "0", "0", "0"]
    assert uploaded("hw2/filled.csv", "Homework 1 (11)") == ["10.5", "10", "4", "9", "5.95", "7"]
    assert "another assignment" in run("grade", "hw2.zip", "--settings", "hw2.toml", "--out", "hw1", code=2)
    assert grades("hw1") == expected


def test_an_unreadable_file_is_listed_once_and_settled_by_its_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "500")
    write("s.toml", 'exercises = ["mean.tracking_step", "mean.batch_mean", "robbins_monro.dvoretzky"]')
    files = NO_TRACKING | {"robbins_monro.ipynb": "{ cut short"}
    shown = run(
        "grade", download(Path("a.zip"), "Canvas", [Person("101", "A", files)]), "--settings", "s.toml"
    )
    assert shown.count("robbins_monro.ipynb") == 1
    assert grades() == {"101": "2 (provisional)"}
    run("override", "101", "dvoretzky", "--score", 1, "--reason", "Read by hand")
    assert grades() == {"101": "3"}
