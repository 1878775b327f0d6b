"""Mistakes that no author lists are named all the same, in grading and from a handout's stored results."""

import pytest
from helpers import ROOT

from grader.course import load_course
from grader.i18n import find_catalogue, use_catalogue
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, make_plan
from grader.publish.course_files import course_files
from grader.run.local import FunctionRunner

SOLUTION = '''
from grader.checks import Call, agrees, exact, exercise, mistake
from exercises.halving import Span, halved_below, same_width

EXAMPLES = [Call(x=3.0, rate=5.0, n=2, bonus=True), Call(x=7.0, rate=0.5, n=3, bonus=False)]
SHARED = [
    exact("Grows", agrees(), examples=EXAMPLES),
    mistake("never grows", before="n = 0", cause="Nothing grows."),
    mistake("shadowed", before="x = 1", cause="The exercise's own comes first."),
]


@exercise(points=1, checks=SHARED, mistakes=[mistake("no start", before="x = 1", cause="Where is x?")])
def grow(x: float, rate: float, n: int, bonus: bool) -> float:
    """Return x times rate to the power n, plus 10 if there is a bonus."""
    return x * rate**n + 10 * bonus


@exercise(points=1, examples=[Call(x=8.0, limit=1.5), Call(x=40.0, limit=3.0)])
def halve(x: float, limit: float) -> float:
    """Halve x until it is below the limit, which is positive."""
    return halved_below(x, limit)


@exercise(points=1, examples=[Call(n=4), Call(n=7)])
def triangle(n: int, *, unit: float = 3.0) -> float:
    """Return 1 + ... + n units."""
    return n * unit + triangle(n - 1, unit=unit) if n > 0 else 0.0


@exercise(points=1, examples=[Call(x=8.0)], compare=same_width)
def span(x: float) -> Span:
    """Return an interval of width 2x."""
    return Span(-x, x)


@exercise(points=1, examples=[Call(n=40), Call(n=700)])
def powers(n: int) -> list[int]:
    """Return 3**n and the next power."""
    return [3**n, 3 ** (n + 1)]


@exercise(points=1, examples=[Call(rate=0.5).then("add", y=4.0, x=2.0).ask("total")])
class Account:
    """A total."""

    def __init__(self, rate: float) -> None:
        """Begin at 0."""
        self.rate, self.total = rate, 0.0

    def add(self, x: float, y: float) -> None:
        """Add x at the rate, and y in full."""
        self.total += self.rate * x + y
'''
HELPER = b"""
from typing import NamedTuple

from grader.checks import expect


class Span(NamedTuple):
    low: float
    high: float


def same_width(call, value, expected):
    expect(value[1] - value[0], expected.high - expected.low)


def halved_below(x, limit):
    while x >= limit:  # This never ends for a limit of 0 or less.
        x /= 2
    return x
"""


def grow(x, rate, n, bonus):
    return x * rate**n + 10 * bonus


@pytest.fixture(scope="module", params=["reference", "handout"])
def judged(request, tmp_path_factory):
    def written(files):
        folder = tmp_path_factory.mktemp("course")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return load_course(folder)

    settings = b'name = "growth"\ntitle = "Growth"\nsupport = ["halving"]'
    files = {"exercises/halving.py": HELPER, "solutions/growth.py": SOLUTION.encode()}
    course = written({"exercises/course.toml": settings, **files})
    if request.param == "handout":
        course = written(course_files(course))
    plans = {e.name: make_plan(course, e, HOME_SEED, hidden=False) for e in course.exercises}
    yield lambda name, function: next(judge_all([plans[name]], FunctionRunner(function)))
    load_course(ROOT)


@pytest.mark.parametrize(
    ("answer", "name", "said"),
    [
        (lambda x, r, n, b: grow(x, r, n + 1, b), "n off by one", "if n were one more."),
        (lambda x, r, n, b: grow(x, r, n - 1, b), "n off by one", "if n were one less."),
        (lambda x, r, n, b: x * r**n, "argument has no effect", "if bonus were False."),
        (lambda x, r, n, b: grow(x, r, n, not b), "flag reversed", "if bonus were the opposite."),
        (lambda x, r, n, b: 10 * b, "argument has no effect", "if x were 0."),
        (lambda x, r, n, b: grow(r, x, n, b), "arguments swapped", "if x and rate changed places."),
        (lambda x, r, n, b: -grow(x, r, n, b), "wrong sign", "opposite sign"),
        (lambda x, r, n, b: 2 * grow(x, r, n, b), "result doubled", "twice"),
        (lambda x, r, n, b: grow(x, r, n, b) / 2, "result halved", "half"),
        # Listed mistakes come first: the exercise's, then those that its checks bring.
        (lambda x, r, n, b: grow(1, r, n, b), "no start", "Where is x?"),
        (lambda x, r, n, b: grow(x, 1, n, b), "never grows", "Nothing grows."),
        # These fit a usual mistake on the first case only.
        (lambda x, r, n, b: grow(x, r, 3, b), "wrong value", "term by term"),
        (lambda x, r, n, b: n * grow(x, r, n, b), "wrong value", "term by term"),
    ],
)
def test_a_mistake_is_named_only_if_it_gives_every_result(judged, answer, name, said):
    result = judged("grow", answer)
    assert result.mistake == name
    assert said in result.feedback.cause


def test_a_change_with_which_the_solution_never_ends_is_passed_over(judged):
    result = judged("halve", lambda x, limit: 0.1)
    assert (result.status, result.mistake) == ("failed", "wrong value")


def test_a_result_that_the_comparison_cannot_read_is_passed_over(judged):
    result = judged("span", lambda x: (0, 3))
    assert (result.status, result.mistake) == ("failed", "wrong value")


def test_a_recursive_solution_is_changed_only_in_its_outermost_call(judged):
    assert judged("triangle", lambda n: 1.5 * n * (n - 1)).mistake == "n off by one"
    assert judged("triangle", lambda n: 3.0 * sum(range(n - 1, 0, -2))).mistake == "wrong value"
    assert "if unit were 1." in judged("triangle", lambda n: n * (n + 1) / 2).feedback.cause


def test_integers_of_any_size_are_compared_exactly(judged):
    assert judged("powers", lambda n: (3**n, 3 * 3**n)).status == "passed"
    assert judged("powers", lambda n: [3**n + (n == 40), 3 * 3**n]).mistake == "wrong value"
    assert judged("powers", lambda n: [3**n, 3 * 3**n if n == 40 else 1.0]).mistake == "wrong value"


def test_a_constructor_has_the_usual_mistakes(judged):
    class Account:
        def __init__(self, rate):
            self.total = 0

        def add(self, x, y):
            self.total += y

    assert "if rate were 0." in judged("Account", Account).feedback.cause


def test_the_cause_is_translated(judged):
    use_catalogue(find_catalogue("zh_CN"))
    # In a list, so that no verdict of an earlier test is reused.
    assert "假如 n 再大 1" in judged("grow", lambda x, r, n, b: [grow(x, r, n + 1, b)]).feedback.cause
