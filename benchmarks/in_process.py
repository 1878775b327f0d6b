"""The same checks, public and hidden, run where the peers run theirs: beside the student's code."""

from collections.abc import Callable
from typing import Any

from grader.course import load_course
from grader.judge.exercise import judge_all
from grader.judge.plan import make_plan
from grader.run.local import FunctionRunner

SEED = 1
COURSE = load_course()


def score(id: str, function: Callable[..., Any]) -> float:
    plan = make_plan(COURSE, COURSE.find(id), SEED, hidden=True)
    return next(judge_all([plan], FunctionRunner(function))).score or 0.0
