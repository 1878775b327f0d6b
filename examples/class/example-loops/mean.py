"""An example submission: right, in plain Python loops and lists."""


def batch_mean(samples):
    total = 0
    for x in samples:
        total = total + x
    return total / len(samples)


def update_mean(w, x, k):
    return ((k - 1) * w + x) / k


def incremental_mean(samples):
    w = 0
    for seen, x in enumerate(samples):
        w = update_mean(w, x, seen + 1)
        yield w


def estimate_mean(samples, w1, step):
    path = [w1]
    for i in range(len(samples)):
        a = step(i + 1)
        path.append((1 - a) * path[i] + a * samples[i])
    return path


def tracking_step(k):
    return max(1 / k, 0.03)


print("my test:", list(incremental_mean([2, 4, 9])))
