"""The course's proofs and formulas, as students write them."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
import sympy as sp

from exercises import notation
from exercises.checks import proofs as checks
from exercises.notation import D, E, Sum, W, X, Y, a, alpha_k, d, f, i, k, m, n, sigma, u, w, w_k, x, y
from grader.checks import Opaque, Undecided, Wrong
from grader.run.wire import Decoder, Encoder
from grader.symbolic.proofs import RULES, Theorem
from grader.symbolic.typeset import typeset
from solutions import proofs as reference

j = sp.Symbol("j")
mu = E(X)
loss = (w - X) ** 2 / 2
long_loss = w**2 / 2 - w * X + X**2 / 2
least = (mu - X) ** 2 / 2
long_least = mu**2 / 2 - mu * X + X**2 / 2
gap = (w - mu) ** 2 / 2
EXERCISES = [name for name, value in vars(reference).items() if hasattr(value, "__declaration__")]
PROOFS = [name for name in EXERCISES if name.startswith("prove_")]


def total(body, high=k, low=1, index=i):
    return Sum(body, (index, low, high))


def judge(name):
    return getattr(checks, name)[0].judge


def sent(answer):
    """The answer as it arrives from a student's process."""
    encoder = Encoder()
    decoder = Decoder(encoder.pack(encoder.encode(answer)), vars(notation))
    return decoder.decode(decoder.message)


def refusal(name, answer):
    with pytest.raises(Wrong) as caught:
        judge(name)(sent(answer))
    return caught.value


def verdict(before, after, rule):
    try:
        Theorem(before, sigma)(sent([(after, rule)]))
    except Wrong as wrong:
        return "valid" if wrong.mistake == "goal not reached" else wrong.mistake
    except Undecided:
        return "undecided"


@pytest.mark.parametrize("name", PROOFS)
def test_reference_proof_is_typeset_line_by_line(name):
    proof = getattr(reference, name)()
    lines = judge(name)(sent(proof))["lines"]
    assert [line["rule"] for line in lines] == ["", *(rule for _, rule in proof)]
    assert all(line["valid"] and line["latex"] for line in lines)
    for line in lines:
        ElementTree.fromstring(f"<math>{line['mathml']}</math>")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", PROOFS)
def test_no_proof_is_one_line(name, rule):
    theorem = judge(name)
    for proof in ([(theorem.goal, rule)], [(theorem.start, rule), (sp.expand(theorem.goal), rule)]):
        assert refusal(name, proof).credit == 0


@pytest.mark.parametrize("name", PROOFS)
def test_credit_grows_along_a_proof(name):
    proof = getattr(reference, name)()
    credits = [refusal(name, [*proof[:length], (17, "algebra")]).credit for length in range(len(proof) + 1)]
    assert credits == sorted(credits)
    assert credits[0] == 0 < credits[1] and credits[-1] < 1


@pytest.mark.parametrize("name", PROOFS)
def test_padding_and_circles_earn_nothing(name):
    start, first = judge(name).start, getattr(reference, name)()[0]
    assert refusal(name, [(start, "algebra")] * 5).credit == 0
    assert refusal(name, [(start + (w + 1) ** 2 - w**2 - 2 * w - 1, "algebra")]).credit == 0
    assert refusal(name, [first, (start, first[1])]).credit == 0


ROUTES = {
    "prove_noise_unbiased": [
        [(E(mu) - E(x[k]), "linearity"), (mu - E(x[k]), "linearity"), (mu - mu, "given")],
        [(-E(x[k] - mu), "linearity"), (-E(x[k] - E(x[k])), "given"), (0, "linearity")],
        [E(mu - x[k]), [mu - E(x[k]), " LINEARITY "], (E(x[k]) - E(x[k]), "Given"), (0.0, "done")],
    ],
    "prove_incremental_mean": [
        [(total(x[j], k - 1, index=j) / k + x[k] / k, "split"), ((k - 1) / k * w_k + x[k] / k, "given")],
        [
            ((total(x[i], k - 2) + x[k - 1] + x[k]) / k, "split"),
            ((total(x[i], k - 1) + x[k]) / k, "split"),
            ((k - 1) / k * (total(x[i], k - 1) / (k - 1)) + x[k] / k, "algebra"),
            (w_k - w_k / k + x[k] / k, "given"),
        ],
        [
            ((x[1] + total(x[i], low=2)) / k, "split"),
            ((x[1] + total(x[i], k - 1, 2) + x[k]) / k, "split"),
            ((total(x[i], k - 1) + x[k]) / k, "split"),
            (w_k + (x[k] - w_k) * (1.0 / k), "given"),
        ],
        [
            (total(x[i]) / k + w_k - total(x[i], k - 1) / (k - 1), "given"),
            (w_k + x[k] / k - total(x[i], k - 1) / (k * (k - 1)), "split"),
            (w_k + x[k] / k - w_k / k, "given"),
        ],
    ],
    "prove_gradient": [
        [
            (E(D(loss, w)), "interchange"),
            (E(D(long_loss, w)), "algebra"),
            (E(D(w**2, w) / 2 - X * D(w, w) + D(X**2 / 2, w)), "linearity"),
            (E(w - X * D(w, w)), "differentiate"),
            (w - mu * D(w, w), "linearity"),
            (w - mu, "differentiate"),
        ],
        [
            (D(E(long_loss), w), "algebra"),
            (D(E(w**2 / 2), w) - D(E(w * X), w) + D(E(X**2 / 2), w), "linearity"),
            (E(D(w**2 / 2, w)) - E(D(w * X, w)) + D(E(X**2 / 2), w), "interchange"),
            (E(w) - mu, "differentiate"),
            (w - mu, "linearity"),
        ],
        [
            (0.5 * D(E(w**2 - 2 * w * X + X**2), w), "linearity"),
            (0.5 * D(w**2 - 2 * w * mu + E(X**2), w), "linearity"),
            (0.5 * (2 * w - 2 * mu), "differentiate"),
        ],
        [
            (E(sp.Derivative(loss, w)), "interchange"),
            (E(sp.diff(loss, w)), "differentiate"),
            (w - mu, "linearity"),
        ],
    ],
    "prove_minimum": [
        [
            (E(long_loss) - E(least), "algebra"),
            (w**2 / 2 - w * mu + E(X**2) / 2 - E(least), "linearity"),
            (w**2 / 2 - w * mu + E(X**2) / 2 - E(long_least), "algebra"),
            (gap, "linearity"),
        ],
        [
            (E(((w - mu) + (mu - X)) ** 2 / 2) - E(least), "algebra"),
            (E(gap + (w - mu) * (mu - X) + least) - E(least), "algebra"),
            (gap + (w - mu) * E(mu - X), "linearity"),
            (gap, "linearity"),
        ],
        [(E(gap + (w - mu) * (mu - X) + least) - E(least), "algebra"), (gap, "linearity")],
        [(E((w - mu) * (w + mu - 2 * X)) / 2, "linearity"), (gap, "linearity")],
        [
            ((E((w - X) ** 2) - E((X - mu) ** 2)) / 2, "linearity"),
            (E(w**2 - mu**2 - 2 * X * (w - mu)) / 2, "linearity"),
            ((w**2 - mu**2) / 2 - (w - mu) * mu, "linearity"),
        ],
    ],
    "prove_telescoping": [
        [
            (-total(-a[i] * y[i]), "linearity"),
            (-total(W[i + 1] - W[i]), "given"),
            (total(W[i]) - total(W[i + 1]), "linearity"),
            (total(W[j + 1], k - 1, 0, j) - total(W[i + 1]), "shift"),
            (W[1] - W[k + 1], "split"),
        ],
    ],
    "prove_batch_one_step": [
        [
            (w - alpha_k * total(D(w**2 / 2 - w * d[i] + d[i] ** 2 / 2, w), n) / n, "algebra"),
            (w - alpha_k * D(n * w**2 / 2 - w * total(d[i], n), w) / n, "linearity"),
            (w - alpha_k * (w - total(d[i], n) / n), "differentiate"),
            (total(d[i], n) / n, "given"),
        ],
    ],
}


@pytest.mark.parametrize(("name", "proof"), [(name, proof) for name in ROUTES for proof in ROUTES[name]])
def test_other_routes(name, proof):
    assert all(line["valid"] for line in judge(name)(sent(proof))["lines"])


@pytest.mark.parametrize(
    ("before", "after", "rule", "expected"),
    [
        (w / 3 + X / 2, (1 / 3) * w + 0.5 * X, "algebra", "valid"),
        (w / 3, 0.333 * w, "algebra", "false line"),
        (w, w + 1e-20, "algebra", "false line"),
        (w**2, w**2.0, "algebra", "valid"),
        (1 / (k * (k + 1)), 1 / k - 1 / (k + 1), "algebra", "valid"),
        (E(X / (k * (k + 1))), E(X / k - X / (k + 1)), "algebra", "valid"),
        (E(2 * X), 2 * mu, "algebra", "valid"),
        (E(w), w, "algebra", "valid"),
        (total(x[i]), total(x[k], index=k), "algebra", "valid"),
        (total(x[i] * k), total(x[k] * k, index=k), "algebra", "false line"),
        (total(x[i] * total(x[j], index=j)), total(x[i]) ** 2, "linearity", "valid"),
        (total(total(x[i] * x[j], index=j)), total(x[i]) ** 2, "linearity", "valid"),
        (total(total(x[i] * x[j], index=j)), k * total(x[i] ** 2), "linearity", "false line"),
        (E(total(x[i]) / k), total(E(x[i])) / k, "linearity", "valid"),
        (E(w * (w - X)), w**2 - w * mu, "linearity", "valid"),
        (E(X * (w - X)), w * mu - E(X**2), "linearity", "valid"),
        (w * mu - E(X**2), E(X * (w - X)), "linearity", "valid"),
        (w**2 - 2 * w * mu + E(X**2), E((w - X) ** 2), "linearity", "valid"),
        (E((X + 1) ** 2) - E(X**2), E(2 * X + 1), "linearity", "valid"),
        (E(loss + Y), E(long_loss) + E(Y), "linearity", "valid"),
        (total((w - d[i]) ** 2) - total(d[i] ** 2), total(w**2 - 2 * w * d[i]), "linearity", "valid"),
        (E(loss), w**2 / 2 + E(X**2 / 2 - w * X), "linearity", "valid"),
        (E(long_loss) - E(least), gap, "linearity", "valid"),
        (E(loss) - E(least), E(gap), "linearity", "valid"),
        (E(loss) - E(least), E(w - X) ** 2 / 2, "linearity", "valid"),
        (E(loss - least), gap, "linearity", "valid"),
        (E(X * Y), mu * E(Y), "linearity", "square moved out of E"),
        (E(X * mu), X * mu, "linearity", "random quantity moved out of E"),
        (D(w * X, w), w * D(X, w), "linearity", "false line"),
        (total(i * x[i]), i * total(x[i]), "linearity", "false line"),
        (D(E(loss), w), E(D(long_loss, w)), "interchange", "valid"),
        (D(E(loss), w), E(w - X), "interchange", "valid"),
        (D(E(loss), w), E(w - X), "differentiate", "valid"),
        (D(w * E(w * X), w), E(w * X) + w * D(E(w * X), w), "differentiate", "valid"),
        (D(D(w**3 * u, w), u), 3 * w**2, "differentiate", "valid"),
        (D(1 / (1 + w**2), w), -2 * w / (1 + w**2) ** 2, "differentiate", "valid"),
        (w - X, D(loss, w), "differentiate", "valid"),
        (total(x[i], 3), x[1] + x[2] + x[3], "split", "valid"),
        (total(x[i]), total(x[i], k + 1) - x[k + 1], "split", "valid"),
        (total(x[i]), total(x[i], k - 1) + x[k - 1], "split", "false line"),
        (total(x[i]), total(x[i + 1], k - 1, 0), "split", "valid"),
        (total(x[i]), total(x[i - m], k + m, m + 1), "shift", "valid"),
        (sp.sin(w) ** 2, 1 - sp.cos(w) ** 2, "algebra", "undecided"),
        (sp.sin(w), sp.cos(w), "algebra", "false line"),
        (w, sp.Function("g")(w), "algebra", "outside the notation"),
        (w, x[w], "algebra", "index not a whole number"),
        (w, D(mu, X), "algebra", "derivative in a fixed quantity"),
    ],
    ids=str,
)
def test_single_line(before, after, rule, expected):
    assert verdict(sent(before), after, rule) == expected


def test_false_line_gets_a_counterexample_and_marks_the_exhibit():
    proof = [(E(long_loss) - E(least), "algebra"), (gap - E(least), "linearity"), (gap, "algebra")]
    wrong = refusal("prove_minimum", proof)
    pattern = r"Line 2 is false. With w = (\d), X uniform on {(\d), (\d)}, it is (\S+), and .* is (\S+)\. E"
    at, low, high, after, before = map(sp.Rational, re.match(pattern, wrong.cause).groups())
    assert before == (at - (low + high) / 2) ** 2 / 2
    assert after == before - (high - low) ** 2 / 8
    assert [line["valid"] for line in wrong.exhibit["lines"]] == [True, True, False, False]
    assert 0 < wrong.credit < 0.5


def test_counterexample_respects_what_is_given():
    wrong = refusal("prove_incremental_mean", [(w_k + x[k] / k, "split")])
    values = dict(re.findall(r"(\w+|x\[\d\]) = ([\d/]+)", wrong.cause))
    count = int(values["k"])
    assert sp.Rational(values["w_k"]) == sum(sp.Rational(values[f"x[{at}]"]) for at in range(1, count)) / (
        count - 1
    )


def test_line_crafted_to_vanish_at_small_numbers_is_refused():
    nothing = sp.prod(w - value for value in range(-9, 10))
    assert verdict(w, w + nothing, "algebra") == "false line"
    assert verdict(k, k + sp.prod(k - value for value in range(1, 9)), "algebra") == "undecided"


def test_dividing_by_a_hidden_zero_proves_nothing():
    first, second = E(2 * X) - 2 * mu, D(w, w) - 1
    theorem = judge("prove_minimum")
    bridge = (theorem.start * second + theorem.goal * first) / (first + second)
    wrong = refusal("prove_minimum", [(bridge, "linearity"), (theorem.goal, "differentiate")])
    assert wrong.mistake == "division by zero"


def test_given_quantity_cannot_be_varied():
    theorem = judge("prove_batch_one_step")
    bridge = theorem.goal + (theorem.start - theorem.goal) * D(alpha_k, alpha_k)
    wrong = refusal("prove_batch_one_step", [(bridge, "differentiate"), (theorem.goal, "given")])
    assert wrong.mistake == "derivative in a fixed quantity"


@pytest.mark.parametrize(
    "answer",
    [
        None,
        [],
        0,
        "0",
        (0, "given"),
        [("0", "given")],
        [("given", 0)],
        [(True, "given")],
        [(sp.Eq(mu, 0), "given")],
    ],
    ids=str,
)
def test_malformed_proof(answer):
    assert refusal("prove_noise_unbiased", answer).mistake == "not a proof"


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize(
    "answer", [None, 0, 1.5, float("nan"), "w", w, (0, 0), {}, Opaque("Always")], ids=str
)
def test_constant_earns_nothing(name, answer):
    assert refusal(name, answer).credit == 0


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("optimum", E(x[k])),
        ("optimum", E(mu + w) - w),
        ("optimum", total(E(x[i]), m) / m),
        ("gd_update", E((1 - alpha_k) * w_k + alpha_k * X)),
        ("sgd_update", sp.expand(w_k - 0.5 * alpha_k * 2 * (w_k - x[k]))),
        ("mean_as_rm", (E(w - x[k]), -x[k] + mu)),
        ("sgd_as_rm", (D(E(f(w, x[k])), w), D(f(w, x[k]) - E(f(w, X)), w))),
        ("squared_loss_relative_error", abs(x[k] - mu) * abs(1 / (mu - w_k))),
        ("squared_loss_relative_error", abs(w_k - x[k] - E(w_k - X)) / abs(E(w_k - X))),
        ("minibatch_variance", sigma**2 * total(2 * i - 1, m) / m**3),
        ("minibatch_variance", total((sigma / m) ** 2, m, index=j)),
    ],
    ids=str,
)
def test_other_forms_of_a_formula(name, answer):
    assert judge(name)(sent(answer)) is None


def test_formula_that_is_neither_proven_nor_refuted_is_undecided():
    with pytest.raises(Undecided):
        judge("optimum")(sent(mu * (sp.sin(w) ** 2 + sp.cos(w) ** 2)))


def nest(wrap, expr, times):
    for _ in range(times):
        expr = wrap(expr)
    return expr


HOSTILE = [
    (w + X + k) ** 900,
    E((w + X + k) ** 900),
    D((w + X + k) ** 900, w),
    nest(lambda e: (e + 1) ** 900, w, 12),
    nest(lambda e: (m + 1) ** e, m, 12),
    nest(lambda e: 1 / (e + w * X), w, 18),
    nest(lambda e: E(X * (e + X) ** 3), X, 8),
    nest(lambda e: D(w**3 * (e + w) ** 3, w), w, 8),
    nest(lambda e: total(e * x[i] + i, k + 3), w, 8),
    nest(E, X, 50),
    total(x[i], 10**30),
    total(i**900, k**900),
    x[k**900],
    E(total(x[i], 500) ** 2),
    sp.Derivative(f(w, X), (w, 10**20)),
    sp.Add(*(1 / (w + value) for value in range(300))),
    sp.Mul(*(w + sp.Rational(1, 3**2000 + value) for value in range(300))),
    sp.exp(sp.exp(sp.exp(w * 900))),
]


@pytest.mark.parametrize("index", range(len(HOSTILE)))
def test_hostile_expression_is_refused_quickly(index):
    expr = sent(HOSTILE[index])
    attempts = [
        (name, [(expr, rule)])
        for name, rule in [("prove_gradient", "linearity"), ("prove_telescoping", "split")]
    ]
    attempts += [("minibatch_variance", expr), ("squared_loss_relative_error", expr)]
    for name, answer in attempts:
        began = time.process_time()
        with pytest.raises((Wrong, Undecided)):
            judge(name)(answer)
        assert time.process_time() - began < 2


def test_many_costly_lines_have_one_bound():
    proof = [mu + (w + u + value) ** 12 - (-w - u - value) ** 12 for value in range(500)]
    assert Theorem(mu, mu)(proof[:2] * 250)  # work that is repeated is not counted again
    with pytest.raises(Undecided, match="too large"):
        Theorem(mu, mu)(proof)


def test_typesetting():
    expr = w_k - alpha_k * total(x[i] - 1, k - 1) / (2 * k)
    assert typeset(expr).text == "w_k - alpha_k*Sum(x[i] - 1, (i, 1, k - 1))/(2*k)"
    assert (
        typeset(D(E(loss), w)).latex
        == r"\nabla_{w}\left(\mathbb{E}\left[\frac{{\left(w - X\right)}^{2}}{2}\right]\right)"
    )
    assert typeset(sp.Symbol("<b>")).mathml == "<mi>&lt;b&gt;</mi>"


def test_verdicts_depend_on_neither_the_hash_seed_nor_earlier_proofs():
    script = """if True:
        from test_proofs import *
        for name in PROOFS:
            proof = getattr(reference, name)()
            for last in ((2 * proof[0][0] + 1, "given"), (proof[-1][0] + k, "linearity")):
                print(vars(refusal(name, [proof[0], last])))
        from test_proofs_on_paper import FALSE, outcome
        import os, random
        order = random.Random(os.environ["PYTHONHASHSEED"]).sample(FALSE, len(FALSE))
        print(sorted(str((name, text, vars(outcome(name, text)))) for name, text, _mistake in order))
        print([judge(name)(sent(proof)) for name in ROUTES for proof in ROUTES[name]])
    """
    folder = Path(__file__).parent
    outputs = {
        subprocess.run(
            [
                sys.executable,
                "-c",
                f"import sys; sys.path += [{str(folder)!r}, {str(folder.parent)!r}]\n{script}",
            ],
            cwd=folder.parents[1],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in "012"
    }
    assert len(outputs) == 1
