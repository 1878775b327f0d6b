"""An example submission that is broken in several ways. Each costs one exercise, or nothing."""

import sys

import numpy as np

name = input("Your name? ")


def batch_mean(samples):
    return np.mean(samples, axis=0)


def update_mean(w, x, k):
    return w + (x - w / k


def incremental_mean(samples):
    sys.exit("I give up")


def estimate_mean(samples, w1, step):
    k, w = 1, w1
    while k <= len(samples):
        w = w - step(k) * (w - samples[k - 1])
    return w


def tracking_step(k):
    return 0.05


exit()
