"""An example submission: right, though it draws from Python's global generator."""

import math
import random

import numpy as np

from .robbins_monro import robbins_monro


def length(v):
    return math.sqrt(sum(entry**2 for entry in np.ravel(v)))


def squared_loss_grad(w, x):
    return -(x - w)


def gradient_descent(true_grad, w1, step, n):
    return robbins_monro(true_grad, w1, step, n)


def sgd(grad, draw, w1, step, n):
    return robbins_monro(lambda w: grad(w, draw()), w1, step, n)


def batch_gd(grad, data, w1, step, n):
    return robbins_monro(lambda w: sum(grad(w, x) for x in data) / len(data), w1, step, n)


def sgd_on_data(grad, data, w1, step, n, rng):
    return sgd(grad, lambda: data[random.randrange(len(data))], w1, step, n)


def minibatch_gd(grad, data, w1, step, n, m, rng):
    def batch_gradient(w):
        return sum(grad(w, data[row]) for row in random.sample(range(len(data)), m)) / m

    return robbins_monro(batch_gradient, w1, step, n)


def relative_error(noisy, true):
    return length(noisy - true) / length(true)


def relative_error_bound(noisy, true, w, w_star, c):
    return length(noisy - true) / length(w - w_star) / c


def sample_square(side, n, rng):
    return [[side * (random.random() - 0.5) for _ in "xy"] for _ in range(n)]


def compare_batch_sizes(data, w1, step, n, sizes, rng):
    centre = sum(data) / len(data)
    paths = {m: minibatch_gd(squared_loss_grad, data, w1, step, n, m, rng) for m in sizes}
    return {m: [length(w - centre) for w in path] for m, path in paths.items()}
