"""An example submission: partly right."""

from exercises.notation import E, X, alpha_k, k, w, w_k, x


def prove_gradient():
    return [(w - E(X), "differentiate")]


def optimum():
    return E(X)


def prove_minimum():
    return [
        (E(w**2 / 2 - w * X + X**2 / 2) - E((E(X) - X) ** 2 / 2), "algebra"),
        (w**2 / 2 - w * E(X) + E(X) ** 2 / 2 - E((E(X) - X) ** 2 / 2), "linearity"),
    ]


def sgd_update():
    return w_k + alpha_k * (w_k - x[k])
