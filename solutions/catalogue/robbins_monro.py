"""Further answers that `grader verify` tries on robbins_monro.py."""

from grader.checks import mistake, right
from solutions.loops import END, LOOP, STOPS_AT_REST

robbins_monro = [
    mistake("stops early", *STOPS_AT_REST),
    right("""
        path = np.empty((n + 1, *np.shape(w1)))
        path[0] = w1
        for k, size in enumerate([step(k + 1) for k in range(n + 1)][:n]):
            path[k + 1] = path[k] - size * observe(path[k])
        observe(path[-1])
        return path
    """),
    right("""
        if n == 0:
            return [w1]
        before = robbins_monro(observe, w1, step, n - 1)
        return [*before, before[-1] - step(n) * observe(before[-1])]
    """),
    mistake("drawn twice", LOOP, f"{LOOP}\n    print(observe(w))"),
    mistake("entries not filled", END, "return np.array([*path[:-1], 0 * w])"),
    mistake("draws by itself", "observe(w)", "(observe(w) + np.random.randn())"),
    mistake("too many updates", "n + 1", "n + 2"),
    mistake("rounded", END, "return np.round(path, 4)"),
    mistake("step given an array", "step(k)", "step(np.arange(1, n + 1))[k - 1]"),
]
