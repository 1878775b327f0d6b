"""Times, as people and platforms write them."""

import pytest

from grader.times import read_time


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-10-09-21-30-05", "2026-10-09T21:30:05"),
        ("2026/10/9 9:30 PM", "2026-10-09T21:30:00"),
        ("2026-10-09 21:30-05", "2026-10-09T21:30:00-05:00"),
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
