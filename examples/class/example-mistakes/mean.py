"""An example submission: partly right."""

import numpy as np


def batch_mean(samples):
    return np.mean(samples)


def update_mean(w, x, k):
    return w + (x - w) / (k + 1)


def incremental_mean(samples):
    w = 0
    for k, x in enumerate(samples, 1):
        w = update_mean(w, x, k)
        yield w


def estimate_mean(samples, w1, step):
    path = [w1]
    for k, x in enumerate(samples, 1):
        path.append(path[-1] + step(k) * (x - path[-1]))
    return path


def tracking_step(k):
    return 1 / k
