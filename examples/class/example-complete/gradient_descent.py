"""An example submission: complete and right."""

import numpy as np


def squared_loss_grad(w, x):
    return w - x


def gradient_descent(true_grad, w1, step, n):
    w = np.asarray(w1, dtype=float)
    path = np.empty((n + 1, *w.shape))
    path[0] = w
    for k in range(1, n + 1):
        w = w - step(k) * true_grad(w)
        path[k] = w
    return path


def sgd(grad, draw, w1, step, n):
    w = np.asarray(w1, dtype=float)
    path = np.empty((n + 1, *w.shape))
    path[0] = w
    for k in range(1, n + 1):
        w = w - step(k) * grad(w, draw())
        path[k] = w
    return path


def batch_gd(grad, data, w1, step, n):
    w = np.asarray(w1, dtype=float)
    path = np.empty((n + 1, *w.shape))
    path[0] = w
    for k in range(1, n + 1):
        w = w - step(k) * grad(w, data).mean(axis=0)
        path[k] = w
    return path


def sgd_on_data(grad, data, w1, step, n, rng):
    w = np.asarray(w1, dtype=float)
    path = np.empty((n + 1, *w.shape))
    path[0] = w
    for k in range(1, n + 1):
        row = rng.integers(len(data))
        w = w - step(k) * grad(w, data[row])
        path[k] = w
    return path


def minibatch_gd(grad, data, w1, step, n, m, rng):
    w = np.asarray(w1, dtype=float)
    path = np.empty((n + 1, *w.shape))
    path[0] = w
    for k in range(1, n + 1):
        rows = rng.choice(len(data), size=m, replace=False)
        w = w - step(k) * grad(w, data[rows]).mean(axis=0)
        path[k] = w
    return path


def relative_error(noisy, true):
    return float(np.linalg.norm(noisy - true) / np.linalg.norm(true))


def relative_error_bound(noisy, true, w, w_star, c):
    return float(np.linalg.norm(noisy - true) / (c * np.linalg.norm(w - w_star)))


def sample_square(side, n, rng):
    return rng.uniform(-side / 2, side / 2, size=(n, 2))


def compare_batch_sizes(data, w1, step, n, sizes, rng):
    distances = {}
    for m in sizes:
        path = minibatch_gd(squared_loss_grad, data, w1, step, n, m, rng)
        distances[m] = np.linalg.norm(path - data.mean(axis=0), axis=1)
    return distances
