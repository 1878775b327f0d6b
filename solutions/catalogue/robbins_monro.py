from grader.catalogue import mistake, right
from solutions.catalogue.loops import END, LOOP, PATHS, any_path, leaving

robbins_monro = [
    *PATHS,
    mistake("stops early", *leaving("k > 50 and np.allclose(w, path[-50])", padded_to="n")),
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
    mistake("stale iterate", "observe(w)", "observe(w1)"),
    mistake("drawn twice", LOOP, f"{LOOP}\n    print(observe(w))"),
    mistake("first sample dropped", LOOP, f"observe(w)\n{LOOP}"),
    mistake("too many updates", "n + 1", "n + 2"),
    mistake("wrong update", END, "return np.round(path, 4)"),
    mistake("step given an array", "step(k)", "step(np.arange(1, n + 1))[k - 1]"),
]

solve_level = [
    *PATHS,
    right("return robbins_monro(lambda w: observe(w) - c, w1, step, n)"),
    mistake("level ignored", " - c", ""),
    mistake("level added", "- c", "+ c"),
    mistake("missing brackets", "(observe(w) - c)", "observe(w) - c"),
]

mean_by_rm = [
    *PATHS,
    right("return robbins_monro(lambda w: w - draw(), w1, step, n)"),
    right("""
        from exercises.mean import estimate_mean
        return estimate_mean(np.array([draw() for _ in range(n)]), w1, step)
    """),
    mistake("drawn once", LOOP, f"x = draw()\n{LOOP}", "- draw()", "- x"),
    mistake("sample taken for the observation", "(w - draw())", "draw()"),
    mistake("wrong update", "draw()", "draw() - 0.01"),
]

projected_rm = [
    *any_path(),
    right(
        "np.clip(w - step(k) * observe(w), low, high)",
        "np.maximum(low, np.minimum(high, w - step(k) * observe(w)))",
    ),
    mistake("not clipped", "return robbins_monro(observe, w1, step, n)"),
    mistake(
        "not clipped",
        "np.clip(w - step(k) * observe(w), low, high)",
        "np.clip(w, low, high) - step(k) * observe(w)",
    ),
    mistake("clipped afterwards", "return np.clip(robbins_monro(observe, w1, step, n), low, high)"),
    mistake("not clipped", "low, high", "low if k < 1000 else None, high"),
    mistake("one bound only", "low, high", "None, high"),
    mistake("one bound only", "low, high", "low or None, high"),
    mistake(
        "raises ValueError",
        "np.clip(w - step(k) * observe(w), low, high)",
        "min(max(w - step(k) * observe(w), low), high)",
    ),
]

dvoretzky = [
    *any_path("alpha"),
    right("(1 - alpha(k)) * w", "w - alpha(k) * w"),
    mistake("k off by one", "(k)", "(k + 1)"),
    mistake("alpha and beta swapped", "alpha(k)) * w + beta(k)", "beta(k)) * w + alpha(k)"),
    mistake("one step size for both", "beta(k)", "alpha(k)"),
    mistake("noise subtracted", "+ beta", "- beta"),
    mistake("alpha for 1 - alpha", "(1 - alpha(k))", "alpha(k)"),
    mistake("drawn once", LOOP, f"eta = noise()\n{LOOP}", "* noise()", "* eta"),
]
