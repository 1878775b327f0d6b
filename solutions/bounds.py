"""Proofs with inequalities, independence and induction, written with the symbols of notation.py.

Write a proof as in proofs.py. A line may now begin with <=, >=, < or > as well as =, and the inequalities of
one chain must point the same way:

    return '''
        (u + v)^2
        = 2 u^2 + 2 v^2 - (u - v)^2
        <= 2 u^2 + 2 v^2                # a square is not negative
    '''

In a list, put the sign first: [2*u**2 + 2*v**2 - (u - v)**2, ("<=", 2*u**2 + 2*v**2, "a reason")].

A proof by induction has two chains. The base case shows the claim for k = 1. The step shows it for k + 1,
and may use it for k. Write both in one text, or return {"base": ..., "step": ...}.
"""

from exercises.notation import (
    C,
    E,
    Proof,
    Sum,
    Var,
    X,
    a,
    alpha,
    alpha_k,
    c1,
    c2,
    e,
    eta_k,
    g,
    h,
    i,
    j,
    k,
    m,
    mu,
    sigma,
    w,
    w_k,
    w_star,
    x,
)
from grader.checks import exercise, mistake, right


@exercise(
    points=0,
    alternatives=[
        right("return 'E[(w - X)^2/2] - E[(mu - X)^2/2] = w^2/2 - w mu + mu^2/2 = (w - mu)^2/2 >= 0'"),
        right("return [w**2/2 - w*mu + E(X**2)/2, ('>=', E(X**2)/2 - mu**2/2), E((mu - X)**2/2)]"),
    ],
    mistakes=[
        mistake("inequality flipped", ">=", "<="),
        mistake("inequality not strict", ">=", ">"),
        mistake("steps skipped", "return '>= E[(mu - X)^2/2]'"),
        mistake("division by zero", "(w - mu)^2/2 ", "w (w - mu)^2/(2 w - 2 mu) "),
    ],
    hints=[
        "You know the difference of the two sides exactly, from lesson 5.",
        "Write the larger loss as the smaller one plus that difference.",
        "The difference is half a square. What happens when you drop it?",
    ],
)
def prove_lowest_loss() -> Proof:
    """Prove that no w has a smaller expected loss than the mean mu = E(X).

    Claim:  E((w - X)**2/2) >= E((mu - X)**2/2)

    You may use the result of prove_minimum.
    """
    return """
        E[(w - X)^2/2]
        = E[(mu - X)^2/2] + (w - mu)^2/2    # prove_minimum
        >= E[(mu - X)^2/2]
    """


@exercise(
    points=0,
    alternatives=[
        right("return '= Var[sum_{i=1}^m x_i]/m^2 = sum_{i=1}^m Var[x_i]/m^2 = m sigma^2/m^2'"),
    ],
    mistakes=[
        mistake("false line", "return '= Var[sum_{i=1}^m x_i]/m = sigma^2/m'"),
        mistake("steps skipped", "return '= Var[X]/m = sigma^2/m'"),
    ],
    hints=[
        "What does the factor 1/m do to a variance?",
        "Write the square of the sum of deviations as a double sum, over i and j.",
        "A term with two different samples has mean zero. Only m terms are left, and each is one sample's variance.",
    ],
)
def prove_batch_variance() -> Proof:
    """Prove that the mean of m independent samples has variance sigma**2/m.

    Claim:  Var(Sum(x[i], (i, 1, m))/m) = sigma**2/m
    Given:  the x[i] are independent, each with mean mu and variance sigma**2

    Var(Z) is short for E((Z - E(Z))**2). A second index j is there if you need it.
    """
    return """
        Var[sum_{i=1}^{m} x_i / m]
        = E[(sum_{i=1}^{m} (x_i - mu))^2] / m^2
        = sum_{i=1}^{m} sum_{j=1}^{m} E[(x_i - mu) (x_j - mu)] / m^2
        = sum_{i=1}^{m} E[(x_i - mu)^2] / m^2    # independence
        = sigma^2 / m
    """


@exercise(
    points=0,
    alternatives=[
        right("E[x_k - mu]", "(E[x_k] - mu)"),
    ],
    mistakes=[
        mistake("false line", "alpha_k^2 E[", "alpha_k E["),
        mistake("steps skipped", "return '= (1 - alpha_k)^2 (w_k - mu)^2 + alpha_k^2 E[(x_k - mu)^2]'"),
    ],
    hints=[
        "Write the new error as a multiple of the old error, plus a multiple of the sample's deviation from the mean.",
        "Square that sum of two parts. Which factors are not random?",
        "Take the expectation term by term. The middle term has the mean of the deviation as a factor.",
    ],
)
def prove_one_update() -> Proof:
    """Work out the mean-square error of mean estimation after one more update.

    Claim:  E((w_k - alpha_k*(w_k - x[k]) - mu)**2) = (1 - alpha_k)**2*(w_k - mu)**2 + alpha_k**2*sigma**2
    Given:  E(x[k]) = mu
            E((x[k] - mu)**2) = sigma**2

    Show the cross term before it vanishes.
    """
    return """
        E[((1 - alpha_k) (w_k - mu) + alpha_k (x_k - mu))^2]
        = (1 - alpha_k)^2 (w_k - mu)^2 + 2 alpha_k (1 - alpha_k) (w_k - mu) E[x_k - mu]
          + alpha_k^2 E[(x_k - mu)^2]
        = (1 - alpha_k)^2 (w_k - mu)^2 + alpha_k^2 sigma^2
    """


@exercise(
    points=0,
    alternatives=[
        right("return {'base': [sigma**2], 'step': [(k/(k + 1))**2*e[k] + sigma**2/(k + 1)**2, sigma**2/(k + 1)]}"),
    ],
    mistakes=[
        mistake("no base case", "Base: e_1 = sigma^2 / 1", ""),
        mistake("no induction step", "return 'e_1 = sigma^2'"),
        mistake("hypothesis used at k + 1", "return 'e_1 = sigma^2; e_{k+1} = sigma^2/(k + 1)'"),
        mistake("false line", "sigma^2/k +", "sigma^2/(k + 1) +"),
    ],
    hints=[
        "The base case is given. Write it down all the same.",
        "Begin the step with the error after k + 1 updates, and use the recurrence.",
        "Put in the hypothesis for the error after k updates, and bring the two terms to one denominator.",
    ],
)
def prove_mean_rate() -> Proof:
    """Prove by induction that the steps 1/k leave a mean-square error of sigma**2/k after k updates.

    Claim:  e[k] = sigma**2/k, for every k >= 1
    Given:  e[1] = sigma**2
            e[k + 1] = (1 - 1/(k + 1))**2*e[k] + sigma**2/(k + 1)**2, for every k >= 1
    """
    return """
        Base: e_1 = sigma^2 / 1
        Step: e_{k+1}
        = (k/(k + 1))^2 e_k + sigma^2/(k + 1)^2
        = (k/(k + 1))^2 sigma^2/k + sigma^2/(k + 1)^2    # hypothesis
        = sigma^2/(k + 1)
    """


@exercise(
    points=0,
    alternatives=[
        right("Step: e_{k+1}", "Suppose that e_k >= alpha sigma^2/(2 - alpha). Then e_{k+1}"),
    ],
    mistakes=[
        mistake("inequality flipped", ">= (1 - alpha)^2", "<= (1 - alpha)^2"),
        mistake("no base case", "Base: e_1 >= alpha sigma^2/(2 - alpha)", ""),
        mistake("false line", ">= (1 - alpha)^2 alpha", ">= (1 - alpha) alpha"),
    ],
    hints=[
        "What would the next error be, if this one were exactly at the floor?",
        "The recurrence multiplies the old error by a square, so a larger old error gives a new one that is no smaller.",
        "Use the recurrence, replace the old error by the floor, and simplify.",
    ],
)
def prove_error_floor() -> Proof:
    """Prove by induction that with a constant step alpha, an error that starts above a floor stays above it.

    Claim:  e[k] >= alpha*sigma**2/(2 - alpha), for every k >= 1
    Given:  0 < alpha <= 1
            e[1] >= alpha*sigma**2/(2 - alpha)
            e[k + 1] = (1 - alpha)**2*e[k] + alpha**2*sigma**2, for every k >= 1
    """
    return """
        Base: e_1 >= alpha sigma^2/(2 - alpha)
        Step: e_{k+1}
        = (1 - alpha)^2 e_k + alpha^2 sigma^2
        >= (1 - alpha)^2 alpha sigma^2/(2 - alpha) + alpha^2 sigma^2    # hypothesis
        = alpha sigma^2/(2 - alpha)
    """


@exercise(
    points=0,
    alternatives=[
        right("<= z^2 - 2", "<= z^2 - 2 a_k c1 z^2 + a_k^2 g(w_k)^2 + a_k^2 E[eta_k^2] <= z^2 - 2"),
    ],
    mistakes=[
        mistake("inequality flipped", "<= z^2", ">= z^2"),
        mistake("false line", "a_k c1 z^2", "a_k c2 z^2"),
        mistake("false line", "<= z^2", "= z^2"),
    ],
    hints=[
        "Begin as in prove_one_update: set the noise apart from what is not random.",
        "The cross term with the noise vanishes. Multiply out what is left, to get four terms.",
        "Three of the four terms each meet one given bound. Mind the minus sign in front of one of them.",
    ],
)
def prove_rm_step() -> Proof:
    """Bound the mean-square error of Robbins-Monro after one more update. The root of g is w_star.

    Claim:  E((w_k - a[k]*(g(w_k) + eta_k) - w_star)**2)
            <= (1 - 2*c1*a[k] + c2**2*a[k]**2)*(w_k - w_star)**2 + a[k]**2*C
    Given:  a[k] > 0 and 0 < c1 <= c2
            (w_k - w_star)*g(w_k) >= c1*(w_k - w_star)**2
            g(w_k)**2 <= c2**2*(w_k - w_star)**2
            E(eta_k) = 0
            E(eta_k**2) <= C
    """
    return """
        let z = w_k - w_star
        E[(z - a_k g(w_k) - a_k eta_k)^2]
        = (z - a_k g(w_k))^2 - 2 a_k (z - a_k g(w_k)) E[eta_k] + a_k^2 E[eta_k^2]
        = z^2 - 2 a_k z g(w_k) + a_k^2 g(w_k)^2 + a_k^2 E[eta_k^2]
        <= z^2 - 2 a_k c1 z^2 + a_k^2 c2^2 z^2 + a_k^2 C
    """


@exercise(
    points=0,
    alternatives=[
        right("<= 2 - 1/k + 1/(k (k + 1))", "< 2 - 1/k + 1/(k^2 + k)"),
    ],
    mistakes=[
        mistake("false line", "1/(k (k + 1))", "1/(3 k)"),
        mistake("inequalities point both ways", "<= 2 - 1/k + 1/(k (k + 1))", "<= 2 - 1/k + 1/k^2 >= 2 - 1/k + 1/(k (k + 1))"),
        mistake("division by zero", "1/(k (k + 1))", "1/(k (k - 1))"),
    ],
    hints=[
        "Take the last term out of the sum, so that the hypothesis applies to the rest.",
        "How much does the right side grow from k to k + 1?",
        "Compare that growth with the new term. A smaller denominator makes a larger fraction.",
    ],
)
def prove_squares_bounded() -> Proof:
    """Prove by induction that the squares of the steps 1/k never add up to more than 2.

    Claim:  Sum(1/i**2, (i, 1, k)) <= 2 - 1/k, for every k >= 1
    """
    return """
        Base: sum_{i=1}^{1} 1/i^2 = 1 <= 2 - 1/1
        Step: sum_{i=1}^{k+1} 1/i^2
        = sum_{i=1}^{k} 1/i^2 + 1/(k + 1)^2
        <= 2 - 1/k + 1/(k + 1)^2    # hypothesis
        <= 2 - 1/k + 1/(k (k + 1))
        = 2 - 1/(k + 1)
    """


@exercise(
    points=0,
    alternatives=[
        right("return '|g(w_k)| = h |w_k - w*| >= c1 |w_k - w*|, so |eta_k/g(w_k)| <= |eta_k|/(c1 |w_k - w*|)'"),
    ],
    mistakes=[
        mistake("inequality flipped", "<=", ">="),
        mistake("false line", "(h |w_k - w_star|)", "(h (w_k - w_star))"),
    ],
    hints=[
        "Only the denominator changes.",
        "Put in the given equation. The absolute value of a product is the product of the absolute values.",
        "Replace the curvature by its lower bound. Does the fraction grow or shrink?",
    ],
)
def prove_relative_error_bound() -> Proof:
    """Bound the relative error of a stochastic gradient g(w_k) + eta_k, whose true gradient is g(w_k).

    Claim:  abs(eta_k)/abs(g(w_k)) <= abs(eta_k)/(c1*abs(w_k - w_star))
    Given:  g(w_k) = h*(w_k - w_star), by the mean value theorem
            h >= c1 > 0
            w_k is not w_star
    """
    return """
        |eta_k| / |g(w_k)|
        = |eta_k| / (h |w_k - w_star|)
        <= |eta_k| / (c1 |w_k - w_star|)
    """
