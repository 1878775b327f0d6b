"""An example submission: right, with each answer built on an earlier one."""

import numpy as np
from mean import estimate_mean


def robbins_monro(observe, w1, step, n):
    path = [w1]
    while len(path) <= n:
        path.append(path[-1] - step(len(path)) * observe(path[-1]))
    return path


def solve_level(observe, c, w1, step, n):
    return robbins_monro(lambda w: observe(w) - c, w1, step, n)


def mean_by_rm(draw, w1, step, n):
    return estimate_mean([draw() for _ in range(n)], w1, step)


def projected_rm(observe, w1, step, n, low, high):
    path = [w1]
    for k in range(1, n + 1):
        free = path[-1] - step(k) * observe(path[-1])
        path.append(np.minimum(high, np.maximum(low, free)))
    return path


def dvoretzky(noise, w1, alpha, beta, n):
    path = [w1]
    for k in range(1, n + 1):
        path.append(path[-1] - alpha(k) * path[-1] + beta(k) * noise())
    return path
