"""What a student is told about a wrong answer: it is true, it finds their line, and it shows no solution."""

import ast
import os
import pickle
import random
import re
import sys
from inspect import signature
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pytest
from helpers import ROOT, solution
from student_home import Home

from grader.checks import Call
from grader.checks.derived import Working
from grader.checks.values import describe
from grader.course import load_course
from grader.feedback import Feedback
from grader.judge.departure import find_departure
from grader.judge.edits import small_edits
from grader.judge.exercise import failing_request, judge_all
from grader.judge.plan import HOME_SEED, make_plan
from grader.judge.repair import find_repair
from grader.publish.handout import write_folder
from grader.run.launch import Launcher
from grader.run.probes import Traced
from grader.run.remote import ChildRunner
from grader.submission import Source
from grader.verify.answers import known_answers, with_body

LOOP = """
    w = w1
    path = [w]
    {before}
    for k in range(1, n + 1):
        {update}
        path.append(w)
    return np.array(path)
"""


def loop(*update, before="pass"):
    return LOOP.format(before=before, update="\n        ".join(update))


@pytest.fixture(scope="module")
def course():
    return load_course(ROOT)


@pytest.fixture(scope="module")
def trying(course):
    """Gives what `use(plan, runner)` does for an exercise with this body."""
    plans = {}

    def trying(name, body, use=lambda plan, runner: next(judge_all([plan], runner))):
        exercise = course.find(name)
        if name not in plans:
            plans[name] = make_plan(course, exercise, HOME_SEED, hidden=False)
        sources = {exercise.module: Source("mine.py", solution(exercise.module, **{name: body}))}
        with ChildRunner(launcher, course, with_body(course, exercise, body) | sources) as runner:
            return use(plans[name], runner)

    with Launcher(course, "none") as launcher:
        yield trying


@pytest.mark.parametrize(
    ("name", "body", "line", "used", "needed"),
    [
        (
            "robbins_monro",
            loop("a = step(k + 2)", "w = w - a * observe(w)"),
            "a = step(k + 2)",
            "step(3) = 0.25",
            "step(1) = 0.5",
        ),
        (
            "sgd",
            loop("g = grad(w / 2, draw())", "w = w - step(k) * g"),
            "g = grad(w / 2, draw())",
            "grad(10, 4) = 6",
            "grad(20, 4) = 16",
        ),
        (
            "solve_level",
            loop("gap = observe(w) - c / 8", "w = w - step(k) * gap"),
            "gap = observe(w) - c / 8",
            "",
            "",
        ),
        (
            "batch_mean",
            "return sum(samples[1:]) / len(samples)",
            "return sum(samples[1:]) / len(samples)",
            "",
            "samples[0] = 2",
        ),
    ],
)
def test_an_unforeseen_mistake_gets_its_line(trying, name, body, line, used, needed):
    feedback = trying(name, body).feedback
    found = feedback.departure
    assert (found.location.code, found.used, found.needed) == (line, used, needed)
    assert Feedback.from_json(feedback.to_json()) == feedback


@pytest.mark.parametrize(
    ("name", "body", "line", "said"),
    [
        ("solve_level", loop("gap = c - observe(w)", "w = w - step(k) * gap"), "gap = c", "gap = -8"),
        ("robbins_monro", loop("g = observe(w)", "w = w - g"), "w = w - g", "Your 10, the first wrong"),
        ("sgd", loop("x = draw() / k", "w = w - step(k) * grad(w, x)"), "x = draw", "x = -3"),
        ("sgd", loop("g = grad(w, draw())", "w = w1 - step(k) * g"), "w = w1 -", "comes from this line"),
        (
            "batch_mean",
            "s = 0\nfor x in samples[1:]:\n    s += x\nreturn s / len(samples)",
            "for x",
            "ran 2 times",
        ),
        (
            "incremental_mean",
            "w = None\nfor x in samples:\n    first = w is None\n    w = x if first else (w + x) / 2\n    yield w",
            "w = x if",
            "first = False",
        ),
        (
            "update_mean",
            "named = [('old', w), ('new', x)]\nreturn named[0][1] + x / k / 3",
            "return named",
            "named = [('old', 3), ('new', 10)]",
        ),
        ("batch_mean", "return sum(x / 5 for x in samples)", "return sum", "Your 3.1, the first wrong"),
        (
            "robbins_monro",
            loop("w = w - gain(k) * observe(w)", before="gain = lambda k: step(k) / (k + 2)"),
            "gain = lambda",
            "from 0.083333",
        ),
        (
            "robbins_monro",
            loop("w = update(w, k)", before="def update(w, k): return 0.9 * w - step(k) * observe(w)"),
            "def update",
            "Your 15.5, the first wrong",
        ),
        (
            "robbins_monro",
            loop("w = copy(0.9 * w - step(k) * observe(w))", before="copy = lambda v: np.array(v)"),
            "w = copy",
            "Your 15.5, the first wrong",
        ),
        ("batch_mean", "s = np.cumsum(samples, axis=0)\nreturn s / len(samples)", "s = np", "shape (3,)"),
        (
            "sgd_on_data",
            loop("rng.shuffle(data)", "w = w - step(k) * grad(w, data[0])"),
            "rng.shuffle",
            "Work on a copy",
        ),
        (
            "polyak_average",
            "k = 0\nreturn np.array([2 * np.mean(path[: k + 1], axis=0) for k in range(len(path))])",
            "return np.array",
            "When it ran: path = [2, 4, 9.5].",
        ),
        ("batch_mean", "for x in samples:\n    s = x\nreturn s / len(samples)", "s = x", "samples[0] = 2"),
        ("batch_mean", "s = sum(samples)\nmean = s / len(samples)\nreturn s", "return s", "out mean (line"),
        (
            "sgd",
            loop("w = w - step(k) * grad(w, draw())", before="path = [w, w]"),
            "path = [w, w]",
            "has 4 entries",
        ),
        (
            "projected_rm",
            loop("w = w - step(k) * observe(w)", "np.clip(w, low, high)"),
            "np.clip",
            "neither stored",
        ),
        (
            "projected_rm",
            loop(
                "w = w - step(k) * observe(w)",
                "if np.all(w > low):",
                "    w = low",
                "w = np.clip(w, low, high)",
            ),
            "if np.all",
            "gone the other way",
        ),
        (
            "sgd_on_data",
            loop("i = rng.integers(len(data)) // 2", "w = w - step(k) * grad(w, data[i])"),
            "i = rng",
            "only line",
        ),
        (
            "solve_level",
            "return robbins_monro(observe(w1) - c, w1, step, n)",
            "return robbins",
            "arose there",
        ),
        (
            "sgd",
            loop("w = 0.9 * w - step(k) * grad(w, draw())", before="w, _ = (lambda: (w1, np.zeros(2)))()"),
            "w = 0.9",
            "the first wrong value",
        ),
        ("update_mean", "return w + (x - w) // k", "return w", "// rounds down"),
        ("update_mean", "mean = w + (x - w) / k\nprint(mean)", "print(mean)", "return it"),
        (
            "sgd",
            loop("w = w - step(k) * grad(w, draw())", "return np.array([*path, w])"),
            "return",
            "in round 1",
        ),
        ("sgd", loop("if k > 1: break", "w = w - step(k) * grad(w, draw())"), "if k", "ended the loop"),
        (
            "robbins_monro",
            loop("print(observe(w))", "w = w - step(k) * observe(w)"),
            "print(observe",
            "never reaches your result",
        ),
        (
            "mean_by_rm",
            loop("w = w - step(k) * (w - draw())", before="np.shape(draw())"),
            "np.shape",
            "draw() = 4",
        ),
        (
            "relative_error",
            "return round(np.linalg.norm(noisy - true) / np.linalg.norm(true), 4)",
            "return",
            "ran: noisy = 1.000005",
        ),
        ("relative_error", "return abs(noisy - true) / abs(true)", "return", "should be one number"),
    ],
)
def test_the_line_shown_is_where_the_fault_began(trying, name, body, line, said):
    feedback = trying(name, body).feedback
    assert feedback.departure.location.code.startswith(line)
    assert said in feedback.text()


@pytest.mark.parametrize(
    ("before", "size", "gradient"),
    [
        ("sizes = [step(j) for j in range(n + 2, -1, -1)][::-1]", "sizes[k]", "grad(w, data).mean(axis=0)"),
        ("print(step(7), grad(0, 1))", "(step(k) + step(k=k)) / 2", "grad(x=data[::-1], w=w).mean(axis=0)"),
        ("pass", "np.vectorize(step)(k)", "sum(grad(w, x) for x in data) / len(data)"),
    ],
)
def test_harmless_calls_are_never_blamed(trying, before, size, gradient):
    def answer(last_line):
        return trying("batch_gd", loop(f"a = {size}", f"g = {gradient}", last_line, before=before))

    assert answer("w = w - a * g").status == "passed"
    found = answer("w = 0.97 * w - a * g").feedback.departure
    assert (found.location.code, found.used, found.needed) == ("w = 0.97 * w - a * g", "", "")


@pytest.mark.parametrize(
    ("divisor", "name"),
    [
        ("max(k - 1, 1)", "k off by one"),
        ("(k + (k > 12))", "wrong value"),
        ("(min(k, 100_000) if np.ndim(w) else k)", "wrong value"),
        ("(k if np.any(x) else 1)", "wrong value"),
    ],
)
def test_the_shared_cases_of_a_formula_reach_its_edges(trying, divisor, name):
    assert trying("update_mean", f"return w - (w - x) / {divisor}").mistake == name


def test_the_call_shown_can_be_worked_by_hand(trying):
    feedback = trying("robbins_monro", loop("w = 0.9 * w - step(k) * observe(w)")).feedback
    assert feedback.call == "observe(w) = (w - 10), w1 = 20, step(k) = 0.25, n = 2"
    assert feedback.comparison.expected == ("20", "17.5", "15.625")


def test_a_mistake_is_not_named_from_some_cases_alone(trying):
    assert trying("squared_loss_grad", "return x - w").mistake == "wrong sign"
    assert trying("squared_loss_grad", "return abs(w - x)").mistake == "wrong value"


def test_an_argument_that_a_wrong_value_cancels_is_not_blamed(trying):
    found = trying(
        "dvoretzky", loop("a = min(alpha(k), 1.0)", "w = (1 - a) * w + beta(k) * noise()")
    ).feedback.departure
    assert (found.through, found.needed) == ("a = 1", "")


def test_rounding_is_named_with_its_unit_only_if_nothing_else_is_wrong(trying):
    assert "nearest 0.001." in trying("batch_mean", "return samples.mean(axis=0).round(3)").feedback.cause
    assert trying("update_mean", "return np.round(w - (w - x) / (k + 3), 3)").mistake == "wrong value"


def test_a_draw_that_changes_only_rounding_is_not_blamed(trying):
    body = "return samples.sum(axis=0) * (1 + 1e-13 * np.random.rand())"
    assert trying("batch_mean", body).mistake == "not divided"


def test_a_value_that_is_kept_is_not_called_lost(trying):
    body = loop(
        "w = np.array(w + step(k) * observe(w))", "np.clip(w, low, high, out=w)", "n += 0", "_spare = w"
    )
    found = trying("projected_rm", body).feedback.departure
    assert (found.remark, found.unused) == ("", "")


def test_an_alias_that_numpy_dropped_gets_its_replacement(trying):
    result = trying("batch_mean", "return np.mean(samples, axis=0, dtype=np.float)")
    assert result.status == "undecided"
    assert "Write float in place of np.float." in result.feedback.cause


def test_a_type_is_called_what_it_is(trying):
    assert "tuple" in trying("sum_of_squares", "return (1, 2)").feedback.evidence


def drawing(row):
    return loop(f"row = {row}", "w = w - step(k) * grad(w, data[row])", before="row, N = 0, len(data)")


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("sgd_on_data", drawing("min(rng.integers(N, size=2))")),
        ("sample_square", "return side * (rng.random((n, 2)) ** 2 - 0.5)"),
        ("sample_square", "return side * (rng.integers(11, size=(n, 2)) / 10 - 0.5)"),
    ],
)
def test_independent_draws_need_not_be_uniform_to_pass_as_independent(trying, name, body):
    result = trying(name, body)
    assert result.status == "failed"
    assert [c["status"] for c in result.checks if c["title"].startswith("Draws independently")] == ["passed"]


def test_avoiding_the_last_row_is_not_called_an_epoch(trying):
    body = drawing("(row + rng.integers(1, N)) % N if N > 1 and k > 1 else rng.integers(N)")
    assert trying("sgd_on_data", body).mistake == "correlated draws"


@pytest.mark.parametrize("huge", ["1e19", "np.inf"])
def test_a_huge_iterate_gets_the_nearest_real_one(trying, huge):
    update = f"w = w - step(k) * grad(w, data[0]) if (data == data[0]).all() else {huge}"
    feedback = trying("sgd_on_data", loop(update)).feedback
    assert feedback.comparison is None
    assert 10 < float(re.search(r"would give is (.*)\.", feedback.evidence)[1]) < 20


def wrong_bodies(course, exercise, rng):
    """Some of the catalogue's mistakes, and some mutants of the reference."""
    (_right, reference), *listed = known_answers(course, exercise)
    mistakes = [body for mistake, body in listed if mistake]
    yield from rng.sample(mistakes, min(4, len(mistakes)))
    function = ast.parse("def f():\n pass").body[0]
    function.body = ast.parse(reference).body
    for edit in rng.sample([*small_edits(function)], 6):
        with edit.applied():
            yield ast.unparse(function.body)


@pytest.mark.parametrize(
    "name",
    [
        "update_mean",
        "estimate_mean",
        "projected_rm",
        "sgd",
        "sgd_on_data",
        "relative_error",
        "polyak_average",
    ],
)
def test_every_expected_value_is_the_references_for_the_call_shown(course, trying, name):
    exercise, shown = course.find(name), 0
    reference = getattr(course.load(f"solutions.{exercise.module}"), name)
    for body in wrong_bodies(course, exercise, random.Random(name)):
        feedback = trying(name, body).feedback
        if feedback.comparison:
            (call,) = pickle.loads(trying(name, body, failing_request))[1]
            assert describe(call) == feedback.call, body
            text = " ".join(cell for cell in feedback.comparison.expected if "=" not in cell)
            row = [*map(float, re.findall(r"-?\d[\d.]*(?:e[+-]\d+)?|nan|inf", text))]
            result = np.ravel(call.result_of(reference))
            stretches = np.lib.stride_tricks.sliding_window_view(result, len(row))
            assert np.isclose(stretches, row, rtol=1e-4, atol=0).all(axis=1).any(), body
            if feedback.departure:
                assert np.isclose(result, float(feedback.departure.expected), rtol=1e-4, atol=0).any(), body
            shown += 1
    assert shown >= 2


def test_the_search_finds_a_line_and_keeps_the_edit_to_itself(trying, monkeypatch):
    monkeypatch.setattr("grader.judge.repair.SEARCH_SECONDS", 60)
    endless_if_edited = """
        w, path, k = w1, [w1], 0
        while k < n:
            k += 1
            reading = c - observe(w)
            w = w - step(k) * reading
            path.append(w)
        return np.array(path)
    """
    found = trying("solve_level", endless_if_edited, find_repair)
    assert found.location.code in ("reading = c - observe(w)", "w = w - step(k) * reading")
    assert found == Feedback(
        "One small change at this line makes your function pass the checks here.", location=found.location
    )
    assert not trying("squared_loss_grad", "return w - x", find_repair)
    assert not trying("squared_loss_grad", "return np.sin(np.cos(7))", find_repair)


TYPICAL = {
    "mean": {
        "batch_mean": """
            total = 0
            for i in range(1, len(samples)):
                total = total + samples[i]
            return total / len(samples)
        """,
        "update_mean": "return w + (x - w) / (k + 1)",
        "tracking_step": "return 1 / k",
    },
    "robbins_monro": {
        "robbins_monro": loop("w = w - step(k + 1) * observe(w)"),
        "solve_level": loop("gap = observe(w) - c / 8", "w = w - step(k) * gap"),
        "mean_by_rm": loop("w = w - step(k) * (w - x)", before="x = draw()"),
        "projected_rm": loop("w = np.minimum(w - step(k) * observe(w), high)"),
        "dvoretzky": loop("w = (1 - alpha(k)) * w + beta(k) * noise()", before="path = []"),
    },
    "gradient_descent": {
        "squared_loss_grad": "return x - w",
        "gradient_descent": loop("w = w - step[k] * true_grad(w)"),
        "sgd": loop("w = w - step(k) * grad(draw(), w)"),
        "sgd_on_data": drawing("k % N"),
    },
}


@pytest.mark.skipif(sys.platform == "win32", reason="paths are written otherwise")
@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_typical_mistakes_read_as_in_the_golden_file(tmp_path, student_python, course, language):
    """docs/feedback.md says how to write the golden files anew."""
    (settings := tmp_path / "settings.toml").write_text(f'language = "{language}"')
    home = Home(tmp_path / "handout", student_python)
    write_folder(load_course(ROOT, settings), home.folder)
    for module, bodies in TYPICAL.items():
        text = "import numpy as np\n"
        for name, body in bodies.items():
            parameters = ", ".join(signature(getattr(course.load(f"solutions.{module}"), name)).parameters)
            text += f"\n\ndef {name}({parameters}):\n{indent(dedent(body).strip(), '    ')}\n"
        home.write(**{module: text.replace("    pass\n", "")})
    printed = home.pytest("-v").stdout
    text = printed[printed.index("\n✗ ") + 1 :].partition("\n=====")[0]
    text += (
        "\n$ grader hint update_mean --level 2\n" + home.grader("hint", "update_mean", "--level", 2).stdout
    )
    golden = ROOT / "tests" / "golden" / f"feedback.{language}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(text, "utf-8")
    assert text == golden.read_text("utf-8")


@pytest.mark.parametrize("draw", [random.random, np.random.random])
def test_a_function_that_draws_from_a_global_generator_is_traced(draw):
    def noisy(w, x):
        return [w + draw(), x]

    trace = Traced.of(Call(w=1.0, x=2.0)).result_of(noisy)
    assert [(one.name, one.possibly) for one in trace.inputs] == [("w", [0]), ("x", [1])]


@pytest.mark.parametrize(
    ("name", "start"),
    [("optimum", "You returned k**3/7\n"), ("power_law_exponents", "Python read your formula as k**3/7\n")],
)
def test_a_wrong_formula_is_quoted_once(trying, name, start):
    evidence = trying(name, "from exercises.notation import k\nreturn k**3 / 7").feedback.evidence
    assert evidence.startswith(start) and evidence.count("k**3/7") == 1


def test_only_what_the_failing_call_printed_is_shown(trying):
    result = trying("update_mean", "print('k is', k)\nreturn w + (x - w) / (k + (k > 12))")
    assert result.output.split() == ["k", "is", re.search(r"k = (\d+)", result.feedback.call)[1]]


def test_a_truth_value_is_not_shown_as_a_number():
    def are_small(x):
        return [x < 9, np.less(x, 1)]

    trace = Traced.of(Call(x=2.0)).result_of(are_small)
    source = Source("mine.py", Path(__file__).read_text("utf-8"))
    found = find_departure(trace, np.array([True, True]), Working(), source)
    assert (found.yours, found.expected) == ("False", "True")
