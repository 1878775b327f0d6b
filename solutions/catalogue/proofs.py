"""Other routes and forms that are right, and the mistakes that students make."""

from grader.catalogue import Answer, mistake, right


def lines(*steps: str) -> str:
    """The body of a proof, from lines written as "expression, 'rule'"."""
    return "return [" + ", ".join(f"({step})" for step in steps) + "]"


prove_noise_unbiased: list[Answer] = [
    right(lines("E(E(x[k]) - x[k]), 'given'", "0, 'linearity'")),
    right(
        lines(
            "E(E(X) - x[k]), 'start'",
            "E(E(X)) - E(x[k]), ' Linearity'",
            "E(E(X)) - E(X), 'GIVEN'",
            "0.0, 'linearity'",
        )
    ),
    mistake("steps skipped", lines("0, 'given'")),
    mistake("wrong rule", '"given"', '"algebra"'),
    mistake("unknown rule", '"given"', '"obvious"'),
    mistake("random quantity moved out of E", "E(X) - E(x[k])", "E(X) - x[k]"),
    mistake("goal not reached", lines("E(X) - E(x[k]), 'linearity'")),
    mistake("not a proof", "return 0"),
]

prove_incremental_mean: list[Answer] = [
    right(lines("Sum(x[i], (i, 1, k - 1))/k + x[k]/k, 'split'", "w_k + (x[k] - w_k)/k, 'given'")),
    right(
        "j = sp.Symbol('j')\n"
        + lines(
            "Sum(x[j]/k, (j, 1, k)), 'linearity'",
            "Sum(x[j]/k, (j, 1, k - 1)) + x[k]/k, 'split'",
            "(1 - 1/k)*Sum(x[j], (j, 1, k - 1))/(k - 1) + x[k]/k, 'linearity'",
            "(1 - 1/k)*w_k + x[k]/k, 'given'",
        )
    ),
    mistake("false line", "(k - 1) * w_k", "k * w_k"),
    mistake("false line", "(i, 1, k - 1)", "(i, 1, k)"),
    mistake("wrong rule", '"split"', '"linearity"'),
    mistake("steps skipped", lines("w_k - (w_k - x[k])/k, 'given'")),
]

prove_gradient: list[Answer] = [
    mistake(
        "constant changed inside D",
        """
        return [
            (D(E(w**2 / 2 - w * X + X**2 / 2), w), "algebra"),
            (D(w**2 / 2 - w * E(X) + E(X) ** 2 / 2, w), "linearity"),
            (w - E(X), "differentiate"),
        ]
        """,
    ),
    right(
        lines(
            "D(E(0.5*w**2 - w*X + 0.5*X**2), w), 'algebra'",
            "D(w**2/2 - w*E(X) + E(X**2)/2, w), 'linearity'",
            "w - E(X), 'differentiate'",
        )
    ),
    right(
        lines(
            "D(E((X - w)**2), w)/2, 'linearity'",
            "E(D((X - w)**2, w))/2, 'interchange'",
            "E(-2*(X - w))/2, 'differentiate'",
            "w - E(X), 'linearity'",
        )
    ),
    mistake("differentiated through E", lines("E(w - X), 'differentiate'", "w - E(X), 'linearity'")),
    mistake("false line", "E(w - X)", "E(2 * (w - X))"),
    mistake("sign flipped", "E(w - X)", "E(X - w)"),
    mistake("random quantity moved out of E", "w - E(X)", "w - X"),
]

optimum: list[Answer] = [
    right("return sp.solve(w - E(X), w)[0]"),
    right("return E(2 * sp.Symbol('X')) * 0.5"),
    mistake("random optimum", "return X"),
    mistake("gradient not zero", "return E(X) / 2"),
    mistake("gradient not zero", "return 0"),
    mistake("wrong symbol", "return w"),
    mistake("not a formula", "return 'E(X)'"),
]

prove_minimum: list[Answer] = [
    right(
        lines(
            "E((w - X)**2/2 - (E(X) - X)**2/2), 'linearity'",
            "E((w - E(X))*(w + E(X) - 2*X)/2), 'algebra'",
            "(w - E(X))**2/2, 'linearity'",
        )
    ),
    right(lines("E(w**2 - 2*w*X + 2*X*E(X) - E(X)**2)/2, 'linearity'", "(E(X) - w)**2/2, 'linearity'")),
    mistake("linearity does not multiply out", lines("(w - E(X))**2/2, 'linearity'")),
    mistake(
        "square moved out of E",
        lines("(w - E(X))**2/2 - E((E(X) - X)**2/2), 'linearity'", "(w - E(X))**2/2, 'algebra'"),
    ),
    mistake("false line", "w * X", "2 * w * X"),
]

prove_plane_minimum: list[Answer] = [
    right(
        lines(
            "E((u - X)**2 - (E(X) - X)**2)/2 + E((v - Y)**2 - (E(Y) - Y)**2)/2, 'linearity'",
            "E((u - E(X))*(u + E(X) - 2*X))/2 + E((v - E(Y))*(v + E(Y) - 2*Y))/2, 'algebra'",
            "(u - E(X))**2/2 + (v - E(Y))**2/2, 'linearity'",
        )
    ),
    mistake("linearity does not multiply out", lines("((u - E(X))**2 + (v - E(Y))**2)/2, 'linearity'")),
    mistake("false line", "2 * v * E(Y)", "2 * v * E(X)"),
]

gd_update: list[Answer] = [
    right("return w_k - alpha_k * E(w_k - X)"),
    right("return (1 - alpha_k) * w_k + E(alpha_k * X)"),
    right("return w_k - alpha_k * sp.diff(E(0.5 * (w_k - X) ** 2), w_k)"),
    mistake("step goes uphill", "w_k - alpha_k", "w_k + alpha_k"),
    mistake("gradient doubled", "alpha_k", "2 * alpha_k"),
    mistake("random gradient", "E(X)", "X"),
    mistake("mean left out", "(w_k - E(X))", "w_k"),
    mistake("wrong symbol", "w_k", "w"),
    mistake("derivative not carried out", "(w_k - E(X))", "D(E((w_k - X) ** 2 / 2), w_k)"),
    mistake("wrong update", "return w_k"),
]

sgd_update: list[Answer] = [
    right("return w_k + alpha_k * (x[k] - w_k)"),
    right("w_k, step = sp.symbols('w_k alpha_k')\nreturn (1 - step) * w_k + step * sp.IndexedBase('x')[k]"),
    mistake("true gradient in SGD", "x[k]", "E(X)"),
    mistake("step size missing", "alpha_k * ", ""),
    mistake("gradient halved", "alpha_k", "alpha_k / 2"),
    mistake("only the step", "w_k - alpha_k", "-alpha_k"),
    mistake("wrong update", "x[k]", "x[k + 1]"),
    mistake("wrong symbol", "x[k]", "X"),
]

mean_as_rm: list[Answer] = [
    right("g = E(w - X)\nreturn [g, w - x[k] - g]"),
    right("return w - E(x[k]), E(x[k]) - x[k]"),
    mistake("noise has the wrong sign", "E(X) - x[k]", "x[k] - E(X)"),
    mistake("biased noise", "return w, -x[k]"),
    mistake("g is random", "return w - x[k], 0"),
    mistake("parts do not add up", "E(X) - x[k]", "0"),
    mistake("not a pair", "return w - E(X)"),
]

sgd_as_rm: list[Answer] = [
    right("E(D(f(w, X), w))", "D(E(f(w, X)), w)"),
    right("g = E(f(w, X).diff(w))\nreturn g, f(w, x[k]).diff(w) - g"),
    mistake("g is random", "E(D(f(w, X), w))", "D(f(w, X), w)"),
    mistake("biased noise", "E(D(f(w, X), w))", "D(f(w, E(X)), w)"),
    mistake("noise has the wrong sign", "D(f(w, x[k]), w) - g", "g - D(f(w, x[k]), w)"),
    mistake("parts do not add up", "return w - E(X), E(X) - x[k]"),
]

prove_telescoping: list[Answer] = [
    right(
        lines(
            "Sum(W[i] - W[i + 1], (i, 1, k)), 'given'",
            "Sum(W[i], (i, 1, k)) - Sum(W[i + 1], (i, 1, k)), 'linearity'",
            "W[1] + Sum(W[i], (i, 2, k)) - Sum(W[i + 1], (i, 1, k - 1)) - W[k + 1], 'split'",
            "W[1] - W[k + 1], 'shift'",
        )
    ),
    mistake("sign flipped", "W[i] - W[i + 1]", "W[i + 1] - W[i]"),
    mistake("false line", "(i, 2, k + 1)", "(i, 2, k)"),
    mistake("steps skipped", lines("Sum(W[i] - W[i + 1], (i, 1, k)), 'given'", "W[1] - W[k + 1], 'split'")),
]

prove_finite_sum_unbiased: list[Answer] = [
    right(
        lines(
            "D(E(f(w, X)), w), 'interchange'",
            "D(Sum(f(w, d[i]), (i, 1, n))/n, w), 'given'",
            "D(Sum(f(w, d[i]), (i, 1, n)), w)/n, 'linearity'",
            "Sum(D(f(w, d[i]), w), (i, 1, n))/n, 'interchange'",
        )
    ),
    mistake("steps skipped", lines("Sum(D(f(w, d[i]), w), (i, 1, n))/n, 'given'")),
    mistake("false line", "(i, 1, n)) / n, w)", "(i, 1, n)), w)"),
]

squared_loss_relative_error: list[Answer] = [
    right("return abs((w_k - x[k]) / E(w_k - X) - 1)"),
    right("return sp.sqrt((E(X) - x[k]) ** 2 / (E(X) - w_k) ** 2)"),
    mistake("absolute value missing", "abs", ""),
    mistake("absolute error", " / abs(w_k - E(X))", ""),
    mistake("divided by the noisy gradient", "w_k - E(X)", "w_k - x[k]"),
    mistake("wrong relative error", "x[k] - E(X)", "w_k - x[k]"),
]

minibatch_variance: list[Answer] = [
    right("return Sum(sigma**2, (i, 1, m)) / m**2"),
    right("return (sigma / m**0.5) ** 2"),
    mistake("standard deviation", "return sigma / sp.sqrt(m)"),
    mistake("wrong rate", "/ m", "/ m**2"),
    mistake("variance of the sum", "/ m", "* m"),
    mistake("batch size ignored", " / m", ""),
    mistake("wrong for one sample", "/ m", "/ (m + 1)"),
    mistake("division by zero", "/ m", "/ (m - 1)"),
]

prove_batch_one_step: list[Answer] = [
    right(
        lines(
            "w - Sum(D((w - d[i])**2/2, w), (i, 1, n))/n, 'given'",
            "w - D(Sum((w - d[i])**2, (i, 1, n))/(2*n), w), 'linearity'",
            "w - Sum(2*(w - d[i]), (i, 1, n))/(2*n), 'differentiate'",
            "Sum(d[i], (i, 1, n))/n, 'linearity'",
        )
    ),
    mistake("false line", "n * w", "w"),
    mistake("wrong rule", '"given"', '"algebra"'),
]
