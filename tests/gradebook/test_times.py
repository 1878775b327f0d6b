"""Times, as people and platforms write them."""

from pathlib import Path

import pytest
from helpers import write_class
from term import RIGHT, WEEK_1, grades, refused, run, write
from term import desk as desk

from grader.times import read_time


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-10-09-21-30-05", "2026-10-09T21:30:05"),
        ("2026/10/9 9:30 PM", "2026-10-09T21:30:00"),
        ("2026-10-09 21:30-05", "2026-10-09T21:30:00-05:00"),
        ("2026-10-09 23:59-08:00", "2026-10-09T23:59:00-08:00"),
        ("Oct 9, 2024", "2024-10-09T23:59:59"),
        ("2026-10-09T11:00-05:00", "2026-10-09T11:00:00-05:00"),
        ("2026-10-09 11:00+08:00", "2026-10-09T11:00:00+08:00"),
        ("2026-10-09 21:30:00-03:30", "2026-10-09T21:30:00-03:30"),
        ("Fri, 9 Oct 2026 21:30 -0700", "2026-10-09T21:30:00-07:00"),
        ("Oct 9, 2024 2130", "2024-10-09T21:30:00"),
        ("2130-10-09", "2130-10-09T23:59:59"),
        ("2026-10-09T21:30:05.5Z", "2026-10-09T21:30:05.500000+00:00"),
        ("2026年10月9日下午9：30", "2026-10-09T21:30:00"),
        ("9 Oct 2026", "2026-10-09T23:59:59"),
        ("09-Oct-2026 21:30", "2026-10-09T21:30:00"),
        ("Oct 9, 2026 1230 AM", "2026-10-09T00:30:00"),
        ("Fri, Oct 9th 2026 at 9 p.m.", "2026-10-09T21:00:00"),
    ],
)
def test_each_spelling_gives_the_time_that_is_meant(text, meant):
    assert read_time(text).isoformat() == meant


@pytest.mark.parametrize(
    "text", ["3/4/2026", "Oct 2026", "2026-10-09 9", "2026-10-09 9-10", "2026-10-09 21:30 CST"]
)
def test_an_ambiguous_time_is_not_guessed(text):
    assert read_time(text) is None


@pytest.mark.usefixtures("desk")
def test_a_time_with_two_meanings_or_in_the_future_changes_no_grade():
    late = "[late]\ndeadline = 2024-10-09T12:00:00+08:00\npercent_per_day = 10\n"
    run("grade", write_class(Path("class"), {"1001": RIGHT}), "--settings", write("s.toml", WEEK_1 + late))
    causes = {
        "could be a year or the time": [
            "9 Oct 2130",
            "Oct 9 2359",
            "9 Oct 2015",
            "9 Oct 0930",
            "9 Oct 2130 2024",
        ],
        "range": ["2024-10-09 11:00-12:00", "2024-10-09T11:00-11:30", "9 Oct 2024 9pm-10"],
        "in the future": ["2204-10-09 11:00", "9 Oct 2204 11:00"],
    }
    for cause, texts in causes.items():
        for text in texts:
            assert cause in refused("import", write("marks.csv", f"id,time\n1001,{text}\n"))
            assert cause in refused("settle", "1001", "--time", text)
    vague = late.replace("2024-10-09T12:00:00+08:00", '"2024-10-09 12:00-05:00"')
    assert "range" in refused("grade", "--settings", write("vague.toml", WEEK_1 + vague))
    assert grades() == {"1001": "5 (provisional)"}
