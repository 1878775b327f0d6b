"""The lecture's theorems and derivations that have no exercise, worked through with the project's own code."""

import numpy as np
import pytest
import sympy as sp
from helpers import ROOT

from grader.course import load_course
from grader.symbolic.proofs import Theorem

COURSE = load_course(ROOT)
RUNS = 500


def test_the_noise_of_mean_estimation_has_the_variance_of_x():
    """§2.9"""
    notation = COURSE.load("exercises.notation")
    E, X, sample = notation.E, notation.X, notation.x[notation.k]
    given = {E(sample): E(X), E(sample**2): E(X**2)}
    proof = [
        (E(E(X) ** 2 - 2 * E(X) * sample + sample**2), "algebra"),
        (E(X) ** 2 - 2 * E(X) * E(sample) + E(sample**2), "linearity"),
        (E(X**2) - E(X) ** 2, "given"),
    ]
    shown = Theorem(E((E(X) - sample) ** 2), E(X**2) - E(X) ** 2, given=given)(proof)
    assert all(line["valid"] for line in shown["lines"])


def test_a_finite_sum_of_squares_forces_the_steps_to_zero():
    """§2.8: a term is the difference of two partial sums, and those have one limit."""
    notation = COURSE.load("exercises.notation")
    a, i, k = notation.a, notation.i, notation.k
    difference = sp.Sum(a[i] ** 2, (i, 1, k + 1)) - sp.Sum(a[i] ** 2, (i, 1, k))
    shown = Theorem(difference, a[k + 1] ** 2)([(a[k + 1] ** 2, "split")])
    assert shown["lines"][-1]["valid"]


def test_the_bound_on_the_relative_error_holds_for_a_strongly_convex_loss():
    """§3.6, with the gradient 2w + sin w, whose slope is at least 1 and whose root is 0."""
    reference, rng = COURSE.load("solutions.gradient_descent"), np.random.default_rng(0)
    ratios = []
    for w in rng.uniform(-8, 8, (RUNS, 3)):
        true = 2 * w + np.sin(w)
        noisy = true + rng.normal(size=3)
        ratios.append(
            reference.relative_error(noisy, true) / reference.relative_error_bound(noisy, true, w, 0 * w, 1)
        )
    assert 1 / 3 <= min(ratios) <= max(ratios) <= 1


@pytest.mark.parametrize("theorem", ["Robbins-Monro", "Dvoretzky", "SGD"])
def test_every_run_converges_under_a_theorem_s_conditions_and_none_with_summable_steps(theorem):
    """§2.8, §2.10 and §3.5. Each coordinate is a run of its own, and the limit is 0."""
    roots, descent = COURSE.load("solutions.robbins_monro"), COURSE.load("solutions.gradient_descent")
    rng, start, n = np.random.default_rng(0), np.full(RUNS, 20.0), 3000

    def noise():
        return rng.normal(size=RUNS)

    def last(step):
        if theorem == "Robbins-Monro":
            return roots.robbins_monro(lambda w: 2 * w + np.sin(w) + noise(), start, step, n)[-1]
        if theorem == "Dvoretzky":
            return roots.dvoretzky(noise, start, step, step, n)[-1]
        return descent.sgd(descent.squared_loss_grad, noise, start, step, n)[-1]

    assert np.abs(last(lambda k: 1 / (k + 1))).max() < 0.1
    assert np.abs(last(lambda k: 1 / (k + 1) ** 2)).min() > 1
