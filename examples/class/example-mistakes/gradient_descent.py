"""An example submission: partly right."""


def squared_loss_grad(w, x):
    return 2 * (w - x)


def sgd_on_data(grad, data, w1, step, n, rng):
    path = [w1]
    for k in range(1, n + 1):
        row = rng.integers(0, max(len(data) - 1, 1))
        path.append(path[-1] - step(k) * grad(path[-1], data[row]))
    return path


def sample_square(side, n, rng):
    return rng.uniform(-side / 2, side / 2, (n, 2))
