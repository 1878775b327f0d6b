"""An example submission: partly right."""

import numpy as np


def robbins_monro(observe, w1, step, n):
    path = [w1]
    for k in range(1, n + 1):
        path.append(path[-1] - step(k + 1) * observe(path[-1]))
    return np.array(path)


def mean_by_rm(draw, w1, step, n):
    x = draw()
    path = [w1]
    for k in range(1, n + 1):
        path.append(path[-1] - step(k) * (path[-1] - x))
    return np.array(path)
