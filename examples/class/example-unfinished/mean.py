"""An example submission that has only just begun."""


def batch_mean(samples):
    return samples.sum(axis=0) / samples.shape[0]


def update_mean(w, x, k):
    raise NotImplementedError
