"""A beginner's slip gets a line that says what to change, and no line that is untrue."""

import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, solution

from grader.course import load_course
from grader.judge import runtime_slips, syntax_slips
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, make_plan
from grader.run.launch import Launcher
from grader.run.remote import ChildRunner
from grader.submission import Source

ENGINE_SLIPS = [*syntax_slips.SLIPS, *runtime_slips.SLIPS]
COURSE = load_course(ROOT)


@pytest.fixture(scope="module")
def feedback():
    def feedback(name, body):
        exercise = COURSE.find(name)
        sources = {exercise.module: Source("answers.py", solution(exercise.module, **{name: body}))}
        with ChildRunner(launcher, COURSE, sources) as runner:
            (result,) = judge_all([make_plan(COURSE, exercise, HOME_SEED, hidden=False)], runner)
        assert result.status == "failed"
        return result.feedback.text()

    with Launcher(COURSE, "none") as launcher:
        yield feedback


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("too_fast_schedule", "return 1/k^2", "a power is written **"),
        ("too_fast_schedule", "return 1/(k(k + 1))", "For a product, write the *"),
        ("too_fast_schedule", "return 1/（k + 1）", "（ was typed with a Chinese input method"),
        ("too_slow_schedule", "import numpy as np\nreturn 1/np.sqrt(k)", "Use SymPy's functions"),
        ("too_slow_schedule", "return 1/sp.Sqrt(k)", "Did you mean: 'sqrt'?"),
        ("too_slow_schedule", "return 1/k**1/2", "read your formula as 1/(2*k)"),
        ("slope_bounds", "print(0, 5)", "Is a return statement missing?"),
        ("own_schedule", "return min(1, 2/k)", "sp.Min"),
        ("own_schedule", "return 1 if k < 5 else 1/k", "sp.Piecewise"),
        ("prove_incremental_mean", "return [(sum(x[i], (i, 1, k))/k, 'algebra')]", "with a capital S"),
        (
            "prove_gradient",
            "return [\n    (w, 'algebra')\n    (w, 'algebra')\n]",
            "Put a comma after each line",
        ),
        ("sgd_update", "return w_k - alpha_k*(w_k - x_k)", "write x[k]"),
        ("sample_square", "return rng.rand(n, 2)", "A Generator has no rand"),
        ("estimate_mean", "return step[1]", "as in step(k)"),
        ("batch_mean", "return sample.mean()", "Did you mean: 'samples'?"),
        ("estimate_mean", "if step(1) < 1: raise ZeroDivisionError('small')", "A test of your own"),
        ("batch_mean", "x = 1\nraise NotImplementedError", "This line of the stub is still there"),
    ],
)
def test_a_slip_is_explained(feedback, name, body, said):
    assert said in feedback(name, body)


@pytest.mark.parametrize(
    ("name", "body", "untrue"),
    [
        ("own_schedule", "return sp.solve(sp.sin(k) + sp.log(k) + k, k)", "stub"),
        ("own_schedule", "return 1/0  # k^2", "power"),
        ("update_mean", "assert w[0] > 0", "your own"),
        ("update_mean", "return w - x_k", "x[k]"),
    ],
)
def test_advice_for_another_slip_is_not_given(feedback, name, body, untrue):
    assert untrue not in feedback(name, body).partition("Your code raised")[2].lower() != ""


def first_slip(code):
    """The engine's slip that fits the error which this code really raises."""
    names = {"np": np, "t": 2.5, "j": 2, "items": [1.0, 2.0], "row": np.ones(2), "f": lambda a: a}
    with pytest.raises(Exception) as raised, warnings.catch_warnings(action="ignore"):
        exec(compile(code, "<slip>", "exec"), names)
    error = raised.value
    if isinstance(error, SyntaxError):
        told, line = f"SyntaxError: {error.msg}", code.split("\n")[error.lineno - 1]
    else:
        told, line = f"{type(error).__name__}: {error}", code.split("\n")[-1]
    return next((slip for slip in ENGINE_SLIPS if slip.advice_for(told, line.strip(), "")), None)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="other versions word some errors otherwise")
def test_every_slip_of_the_engine_fits_a_real_error_first():
    examples = Path(__file__).with_name("slips.txt").read_text("utf-8").splitlines()
    for code, slip in zip(examples, ENGINE_SLIPS, strict=True):
        assert first_slip(code.replace("⏎", "\n")) is slip, code


def test_every_slip_can_fill_in_its_advice():
    for slip in (*COURSE.load("exercises.slips").SLIPS, *ENGINE_SLIPS):
        groups = re.compile(f"(?:{slip.error})(?:{slip.line})").groupindex
        assert set(re.findall(r"\{(\w+)\}", slip.advice)) <= groups.keys(), slip
