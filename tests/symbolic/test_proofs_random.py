"""Random valid and corrupted lines, against an oracle that shares no code with the checker."""

import itertools
import random

import sympy as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exercises.notation import D, E, Sum, X, Y, d, i, k, u, w, w_k, x
from grader.checks import Undecided, Wrong
from grader.symbolic.formulas import equal
from grader.symbolic.proofs import RULES, Theorem
from grader.symbolic.typeset import typeset

j = sp.Symbol("j", integer=True)
MEAN = Sum(d[i], (i, 1, k - 1)) / (k - 1)
UNREACHED = sp.Symbol("unreached")
OUTCOMES = [({X: -1, Y: 4}, sp.Rational(1, 3)), ({X: 5, Y: 3}, sp.Rational(2, 3))]
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
generators = st.integers(0, 2**32).map(random.Random)


def oracle(expr, length=3):
    """The value at one point, by writing every sum and expectation out."""

    def carry_out(node, indices):
        if isinstance(node, Sum):
            body, *inner, (index, *ends) = node.args
            body = Sum(body, *inner) if inner else body
            low, high = (carry_out(end, indices) for end in ends)
            return sp.Add(*(carry_out(body, {**indices, index: sp.Integer(v)}) for v in range(low, high + 1)))
        if isinstance(node, sp.Indexed):
            return sp.Integer(pow(7, int(carry_out(node.indices[0], indices)) + 20, 101))
        if node == w_k:
            return carry_out(MEAN, {k: sp.Integer(length)})
        if not node.args:
            return indices.get(node, node)
        args = [carry_out(arg, indices) for arg in node.args]
        if isinstance(node, E):
            return sum(chance * args[0].subs(outcome) for outcome, chance in OUTCOMES)
        return sp.diff(*args) if isinstance(node, D) else node.func(*args)

    value = carry_out(expr, {k: sp.Integer(length), i: sp.Integer(11), j: sp.Integer(13)})
    return value.subs({w: sp.Rational(17, 7), u: sp.Rational(-5, 11), **OUTCOMES[1][0]})


def expression(rng, depth, indices=()):
    if depth == 0:
        return rng.choice(
            [w, w, u, X, X, Y, k, w_k, sp.Integer(3), d[k], *indices, *(d[v] for v in indices * 3)]
        )
    first, second = (expression(rng, rng.randrange(depth), indices) for _ in range(2))
    index = rng.choice([i, j])
    makers = [
        lambda: first + second,
        lambda: first - second / 2,
        lambda: first * second,
        lambda: (first + second) ** 2,
        lambda: first / (k + 1),
        lambda: E(first * X + second),
        lambda: D(first * w + second, w),
        lambda: D(E(first * w * X), w),
        lambda: Sum(first * d[index] + expression(rng, depth - 1, (*indices, index)), (index, 1, k)),
    ]
    return rng.choice(makers)()


def rewritten(node, rule):
    """The node after one use of the rule, or None where it does not apply."""
    operator = isinstance(node, E | D) or (isinstance(node, Sum) and len(node.limits) == 1)
    body = node.args[0] if operator else None
    match rule:
        case "algebra" if node.is_Mul or node.is_Pow:
            return sp.expand(node, deep=False)
        case "linearity" if operator and body.is_Add:
            return sp.Add(*(node.func(term, *node.args[1:]) for term in body.args))
        case "linearity" if operator and body.is_Mul and u in body.args:
            return u * node.func(body / u, *node.args[1:])
        case "interchange" if isinstance(node, D) and isinstance(body, E):
            return E(D(body.args[0], w))
        case "differentiate" if isinstance(node, D) and not body.has(E, D, Sum):
            return sp.diff(body, w)
        case "split" if operator and isinstance(node, Sum) and not body.has(Sum):
            index, low, high = node.limits[0]
            return Sum(body, (index, low, high - 1)) + body.xreplace({index: high})
        case "shift" if operator and isinstance(node, Sum) and not body.has(Sum):
            index, low, high = node.limits[0]
            return Sum(body.xreplace({index: index + 1}), (index, low - 1, high - 1))
        case "given" if node == w_k:
            return MEAN
    return None


def corrupted(node, rng):
    changes = [node + 1, -node, 2 * node, node * X, E(node), node.xreplace({X: E(X)}), node.xreplace({w: u})]
    if isinstance(node, E | D | Sum):
        body, *rest = node.args
        changes += [body, body]
        if body.is_Mul or body.is_Pow:
            head, tail = body.as_two_terms() if body.is_Mul else (body.base, body / body.base)
            changes += [head * node.func(tail, *rest), node.func(head, *rest) * node.func(tail, *rest)] * 3
    if isinstance(node, Sum):
        changes += [Sum(node.function, (index, low + 1, high)) for index, low, high in node.limits] * 3
    return rng.choice(changes)


def places(expr):
    """Each quantity in the expression, with a function that puts another in its place."""
    yield expr, lambda new: new
    bodies = 1 if isinstance(expr, E | D | Sum | sp.Pow) else len(expr.args) * (expr.is_Add or expr.is_Mul)
    for at in range(bodies):
        for node, put in places(expr.args[at]):
            yield node, lambda new, at=at, put=put: expr.func(*expr.args[:at], put(new), *expr.args[at + 1 :])


def valid_line(rng):
    while True:
        before, rule = expression(rng, 3), rng.choice(RULES)
        steps = [put(new) for node, put in places(before) if (new := rewritten(node, rule)) is not None]
        if steps:
            return before, rng.choice(steps), rule


def verdict(before, after, rule):
    try:
        Theorem(before, UNREACHED + u + w + X + Y + d[k], given={w_k: MEAN})([(after, rule)])
    except Wrong as wrong:
        return {"goal not reached": "valid"}.get(
            wrong.mistake, "false" if " is false." in wrong.cause else "refused"
        )
    except Undecided:
        return "undecided"


@settings(seeded, max_examples=150)
@given(generators)
def test_valid_line_is_accepted_in_both_directions(rng):
    before, after, rule = valid_line(rng)
    assert oracle(before) == oracle(after)
    assert verdict(before, after, rule) == verdict(after, before, rule) == "valid"


@settings(seeded, max_examples=150)
@given(generators)
def test_false_line_is_never_accepted_and_true_one_never_refuted(rng):
    before, after, rule = valid_line(rng)
    node, put = rng.choice(list(places(after)))
    after = put(corrupted(node, rng))
    true = all(oracle(before, length) == oracle(after, length) for length in (3, 2))
    assert (verdict(before, after, rule) == "false") != true


@settings(seeded, max_examples=100)
@given(generators)
def test_text_reads_back_as_the_same_quantity(rng):
    expr = expression(rng, 3)
    names = {symbol.name: symbol for symbol in (X, Y, d, i, j, k, u, w, w_k)} | {"E": E, "D": D}
    assert oracle(sp.parse_expr(typeset(expr).text, names)) == oracle(expr)


def test_means_of_products_of_samples_are_equal_only_when_enumeration_says_so():
    def enumerated(expr, length):
        def written_out(node):
            if not isinstance(node, E):
                return node.func(*map(written_out, node.args)) if node.has(E) else node
            body = written_out(node.args[0])
            draws = sorted(body.atoms(sp.Indexed) | (body.free_symbols & {X}), key=str)
            outcomes = list(itertools.product([-1, 4], repeat=len(draws)))
            return sum(body.subs(zip(draws, values, strict=True)) for values in outcomes) / len(outcomes)

        def unrolled(node):
            if isinstance(node, Sum):
                body, *inner, (index, low, high) = node.args
                body = Sum(body, *inner) if inner else body
                return sum(unrolled(body.subs(index, at)) for at in range(low, high + 1))
            return node.func(*map(unrolled, node.args)) if node.has(Sum) else node

        return written_out(sp.sympify(unrolled(expr.subs(k, length))))

    total, shorter = Sum(x[i], (i, 1, k)), Sum(x[i], (i, 1, k - 1))
    square, mean = E(X**2), E(X) ** 2
    means = [E(total**2), E(total * shorter), E(total * x[k]), E(shorter * x[k]), E(total * x[k + 1])]
    means += [E(total * x[1]), E(x[1] * x[k]), E(Sum(x[i] * x[j], (j, 1, k), (i, 1, k)))]
    means += [E(Sum(x[i] * x[j], (j, 1, k - 1), (i, 1, k))), E(Sum(x[i] * x[j + 1], (j, 1, k), (i, 1, k)))]
    values = [p * square + (q - p) * mean for p in (0, 1, k - 1, k) for q in (1, k - 1, k, k * k - k, k * k)]
    proven = [(one, other) for one in means for other in values if equal(one, other)]
    assert len(proven) >= 5
    for one, other in proven:
        assert all(enumerated(one, length) == enumerated(other, length) for length in (1, 3)), (one, other)
