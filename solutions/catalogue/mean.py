"""Further answers that `grader verify` tries on mean.py."""

from grader.checks import mistake, right

batch_mean = [
    right("""
        w = 0
        for k, x in enumerate(samples, 1):
            w = update_mean(w, x, k)
        return w
    """),
    mistake("wrong for many samples", "samples.", "samples[:2000]."),
    mistake("wrong for many samples", "samples.", "(samples[-500:] if samples.ndim > 1 else samples)."),
    mistake("wrong value", "return samples.sum(axis=0) / (len(samples) - 3)"),
    mistake("wrong value", "return np.median(samples, axis=0)"),
    mistake("wrong value", "samples.", "np.unique(samples, axis=0)."),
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
