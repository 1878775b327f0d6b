from grader.catalogue import mistake, right
from solutions.catalogue.loops import PATHS

batch_mean = [
    right("return sum(samples) / len(samples)"),
    right("return np.average(samples, axis=0).tolist()"),
    right("""
        w = 0
        for k, x in enumerate(samples, 1):
            w = update_mean(w, x, k)
        return w
    """),
    mistake("wrong axis", "axis=0", ""),
    mistake("wrong axis", "axis=0", "axis=-1"),
    mistake("not divided", ".mean(", ".sum("),
    mistake("wrong count", "return samples.sum(axis=0) / (len(samples) + 1)"),
    mistake("wrong for many samples", "samples.", "samples[:2000]."),
    mistake("wrong for many samples", "samples.", "(samples[-500:] if samples.ndim > 1 else samples)."),
    mistake("wrong value", "return samples.sum(axis=0) / (len(samples) - 3)"),
    mistake("wrong value", "return np.median(samples, axis=0)"),
    mistake("wrong value", "samples.", "np.unique(samples, axis=0)."),
]

update_mean = [
    right("return ((k - 1) * w + x) / k"),
    right("return x if k == 1 else (1 - 1 / k) * np.asarray(w) + np.asarray(x) / k"),
    mistake("k off by one", "/ k", "/ (k + 1)"),
    mistake("wrong sign", "w - (w", "w + (w"),
    mistake("equal weights", "return (w + x) / 2"),
    mistake("wrong value", "/ k", "// k"),
    mistake("wrong value", "/ k", "/ (min(k, 100_000) if np.ndim(w) else k)"),
    mistake("changes an argument", "w += (x - w) / k\nreturn w"),
]

incremental_mean = [
    right("""
        from itertools import accumulate, count
        return map(np.divide, accumulate(samples), count(1))
    """),
    right("""
        w = None
        for k, x in enumerate(samples):
            w = x if w is None else update_mean(w, x, k + 1)
            yield w
    """),
    mistake("wrong in a long run", "/ k", "/ min(k, 2048)"),
    mistake("wrong in a long run", "/ k", "/ (min(k, 1000) if np.ndim(x) else k)"),
    mistake(
        "wrong number of means",
        "    w = w -",
        "    if k > 200 and np.allclose(w, x):\n        return\n    w = w -",
    ),
    mistake("iterators share state", "w = 0.0", "global w\nw = 0.0"),
    mistake(
        "iterators share state",
        """
        incremental_mean.count, w = 0, 0.0
        for x in samples:
            incremental_mean.count += 1
            w = update_mean(w, x, incremental_mean.count)
            yield w
        """,
    ),
    mistake(
        "iterators share state",
        """
        means = globals().setdefault("means_by_shape", {})
        for k, x in enumerate(samples, 1):
            means[np.shape(x)] = update_mean(means.get(np.shape(x), 0.0), x, k)
            yield means[np.shape(x)]
        """,
    ),
    mistake("start counted as a sample", "start=1", "start=2"),
    mistake(
        "one sample behind", "    w = w - (w - x) / k\n    yield w", "    yield w\n    w = w - (w - x) / k"
    ),
    mistake("reads ahead", "(samples,", "(list(samples),"),
    mistake("not an iterator", "return [np.mean(samples[: k + 1], axis=0) for k in range(len(samples))]"),
    mistake("one array repeated", "w = w - (w", "w -= (w"),
    mistake("wrong number of means", "w = 0.0", "w = 0.0\nyield w"),
    mistake(
        "stores the samples",
        "w = 0.0",
        "seen = []",
        "w = w - (w - x) / k",
        "seen.append(x)\n    w = np.mean(seen, axis=0)",
    ),
]

estimate_mean = [
    *PATHS,
    right("w - step(k) * (w - x)", "(1 - step(k)) * w + step(k) * x"),
    right("""
        from robbins_monro import mean_by_rm
        return mean_by_rm(iter(samples).__next__, w1, step, len(samples))
    """),
    mistake("too few updates", "enumerate(samples,", "enumerate(samples[1:],"),
    mistake("wrong start", "w = w1", "w = samples[0]"),
]

tracking_step = [
    right("0.04", "0.016"),
    right("0.04", "0.095"),
    right("0.04", "max(1 / k, 0.03)"),
    right("return __import__('fractions').Fraction(1, 20) if k % 2 else np.float32(0.02)"),
    mistake("steps too small", "0.04", "1 / k"),
    mistake("steps too small", "0.04", "0.015"),
    mistake("steps too small", "0.04", "0.04 if k < 5000 else 0.001"),
    mistake("steps too large", "0.04", "0.1"),
    mistake("steps too large", "0.04", "k"),
    mistake("step not positive", "0.04", "0"),
    mistake("wrong type", "0.04", "lambda k: 0.04"),
]
