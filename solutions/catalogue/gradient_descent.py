"""Further answers that `grader verify` tries on gradient_descent.py."""

from grader.checks import Answer, mistake, right
from solutions.loops import LOOP

batch_gd = [
    mistake("wrong in a long run", "grad(w, data)", "grad(w, data if k < 500 else data[:1])"),
    mistake("wrong update", "grad(w, data)", "grad(w, np.unique(data, axis=0))"),
]

ROW = "rng.integers(len(data))"
ROWS = "rng.integers(len(data), size=m)"
WINDOW = f"({ROW} + np.arange(m)) % len(data)"


def unfair_runs(draw: str, size: str) -> list[Answer]:
    """Draws of this `size` that are wrong within each run, though each row gets its share over many runs."""

    def prepared(name: str, preparation: str, rows: str) -> Answer:
        return mistake(name, draw, rows, LOOP, f"N, size = len(data), {size}\n{preparation}\n{LOOP}")

    return [
        prepared("biased within a run", "pool = rng.integers(N, size=N)", "rng.choice(pool, size)"),
        prepared("biased within a run", "pool = rng.permutation(N)[:300]", "rng.choice(pool, size)"),
        prepared("biased within a run", "p = rng.dirichlet(np.full(N, 3))", "rng.choice(N, size, p=p)"),
        prepared("draws repeat", "block = rng.integers(N, size=(17, *size))", "block[k % 17]"),
        prepared("draws repeat", "block = rng.integers(N, size=(2000, *size))", "block[k % 2000]"),
        prepared(
            "shares too even",
            "deck = rng.permutation(np.resize(rng.permutation(N), n * int(np.prod(size))))",
            "deck.reshape(n, *size)[k - 1]",
        ),
        prepared("wrong in a long run", "", "rng.integers(N if k <= 2000 else max(N - 2, 1), size=size)"),
    ]


sgd_on_data = [
    *unfair_runs(ROW, "()"),
    right(ROW, "np.random.randint(len(data))"),
    right(ROW, "__import__('random').randrange(len(data))"),
    right(ROW, "int(rng.random() * len(data))"),
    right(ROW, "rng.permutation(len(data))[0]"),
    right(LOOP, f"rng = np.random.default_rng()\n{LOOP}"),
    right("return sgd(grad, lambda: rng.choice(data), w1, step, n)"),
    right("return minibatch_gd(grad, data, w1, step, n, 1, rng)"),
    mistake("last row never drawn", ROW, "rng.integers(max(len(data) - 1, 1))"),
    mistake("row never drawn", ROW, "rng.integers(len(data) > 1, len(data))"),
    mistake("rows not uniform", ROW, "round(rng.uniform(0, len(data) - 1))"),
    mistake("rows not uniform", ROW, "rng.integers(-1, len(data))"),
    mistake("rows not uniform", ROW, "rng.integers(min(len(data), 10))"),
    mistake("one update not random", ROW, f"{ROW} if k > 1 else 0"),
    mistake("cycles through the data", ROW, "(k - 1) % len(data)"),
    mistake(
        "reshuffled epochs",
        LOOP,
        f"order = np.concatenate([rng.permutation(len(data)) for _ in range(n)])\n{LOOP}",
        ROW,
        "order[k - 1]",
    ),
    mistake(
        "reshuffled epochs",
        LOOP,
        f"order = rng.choice(len(data), n, replace=n > len(data))\n{LOOP}",
        ROW,
        "order[k - 1]",
    ),
    mistake("fixed seed", LOOP, f"rng = np.random.default_rng(42)\n{LOOP}"),
    mistake("fixed seed", LOOP, f"np.random.seed(0)\n{LOOP}", ROW, "np.random.randint(len(data))"),
    mistake("drawn once", LOOP, f"row = {ROW}\n{LOOP}", f"    row = {ROW}\n", ""),
    mistake("correlated draws", ROW, f"{ROW} if k == 1 or rng.random() < 0.7 else row"),
    mistake("repeated rows merged", LOOP, f"data = np.unique(data, axis=0)\n{LOOP}"),
    mistake("changes an argument", LOOP, f"rng.shuffle(data)\n{LOOP}"),
    mistake("whole data for a batch", "return batch_gd(grad, data, w1, step, n)"),
]

BATCH_GRADIENT = "grad(w, data[rows]).mean(axis=0)"

minibatch_gd = [
    *unfair_runs(ROWS, "(m,)"),
    mistake(
        "biased within a run",
        ROWS,
        "[rng.choice(part) for part in parts]",
        LOOP,
        f"parts = np.array_split(rng.permutation(len(data)), m)\n{LOOP}",
    ),
    right(ROWS, "rng.choice(len(data), m, replace=False)"),
    right(ROWS, "np.random.permutation(len(data))[:m]"),
    right(ROWS, "__import__('random').sample(range(len(data)), m)"),
    right(
        ROWS,
        "[rng.choice(len(data)) for _ in range(m)]",
        BATCH_GRADIENT,
        "np.mean([grad(w, data[row]) for row in rows], axis=0)",
    ),
    mistake("gradient at the mean", BATCH_GRADIENT, "grad(w, data[rows].mean(axis=0))"),
    mistake("whole data for a batch", "data[rows]", "data"),
    mistake("batch of one row", "size=m", "size=1"),
    mistake("last row never drawn", "(len(data),", "(max(len(data) - 1, 1),"),
    mistake("rows not uniform", ROWS, "rng.integers(len(data) - m + 1) + np.arange(m)"),
    mistake("rows of a batch not independent", ROWS, WINDOW),
    mistake("rows of a batch not independent", ROWS, f"{WINDOW} if len(data) > 20 else {ROWS}"),
    mistake(
        "batches too alike",
        ROWS,
        f"order[{WINDOW}] if len(data) > 20 else {ROWS}",
        LOOP,
        f"order = rng.permutation(len(data))\n{LOOP}",
    ),
    mistake("cycles through the data", ROWS, "((k - 1) * m + np.arange(m)) % len(data)"),
    mistake(
        "reshuffled epochs",
        LOOP,
        f"order = np.concatenate([rng.permutation(len(data)) for _ in range(n)])\n{LOOP}",
        ROWS,
        "order[(k - 1) * m : k * m]",
    ),
    mistake("correlated draws", ROWS, f"{ROWS} if k % 2 else rows"),
    mistake("correlated draws", ROWS, f"{ROWS} if k == 1 else np.append(rows[1:], {ROW})"),
    mistake("drawn once", ROWS, f"{ROWS} if k == 1 else rows"),
    mistake("fixed seed", LOOP, f"rng = np.random.default_rng(0)\n{LOOP}"),
    mistake("wrong batch size", "size=m", "size=m + 1"),
]

UNIFORM = "rng.uniform(-side / 2, side / 2, size=(n, 2))"

sample_square = [
    right(UNIFORM, "(np.random.rand(n, 2) - 0.5) * side"),
    right(UNIFORM, "(rng.random((2, n), dtype=np.float32).T - 0.5) * side"),
    right(
        UNIFORM, "[(rng.uniform(-side / 2, side / 2), rng.uniform(-side / 2, side / 2)) for _ in range(n)]"
    ),
    mistake("square too large", "side / 2", "side"),
    mistake("outside the square", UNIFORM, "rng.normal(0, side / 12**0.5, (n, 2))"),
    mistake("not centred", "-side / 2, side / 2", "0, side"),
    mistake("square too small", "side / 2", "side / 4"),
    mistake("one point repeated", "(n, 2))", "(1, 2)).repeat(n, axis=0)"),
    mistake("square too small", "-side / 2, side / 2", "-(side // 2), side // 2"),
    mistake("not uniform", UNIFORM, "(rng.beta(0.5, 0.5, (n, 2)) - 0.5) * side"),
    mistake("coordinates not independent", "(n, 2))", "(n, 1)).repeat(2, axis=1)"),
    mistake(
        "points on a pattern",
        UNIFORM,
        "((np.stack([rng.permutation(n), rng.permutation(n)], 1) + 0.5) / n - 0.5) * side",
    ),
    mistake("points not independent", UNIFORM, f"np.array(sorted({UNIFORM}.tolist()))"),
    mistake("draws repeat", UNIFORM, f"np.resize({UNIFORM}[:1000], (n, 2))"),
    mistake(
        "shares too even",
        """
        quadrants = rng.permutation(np.arange(n) % 4)
        return (np.stack(np.divmod(quadrants, 2), axis=1) + rng.random((n, 2)) - 1) * side / 2
        """,
    ),
    mistake("fixed seed", "rng.", "np.random.default_rng(1)."),
    mistake("wrong shape", "(n, 2)", "(2, n)"),
]

MINIBATCH = "minibatch_gd(squared_loss_grad, data, w1, step, n, m, rng)"

compare_batch_sizes = [
    right("""
        centre, result = np.mean(data, axis=0), {}
        for m in np.sort(sizes):
            w, result[m] = w1, [np.linalg.norm(w1 - centre)]
            for k in range(n):
                w = w + step(k + 1) * (rng.choice(data, m, replace=False).mean(axis=0) - w)
                result[m].append(np.linalg.norm(w - centre))
        return result
    """),
    mistake("wrong first distance", "axis=1)", "axis=1, ord=1)"),
    mistake("wrong first distance", "    distances[m]", "    w1 = path[-1]\n    distances[m]"),
    mistake("one distance missing", "(path -", "(path[1:] -"),
    mistake("wrong keys", "distances[m]", "distances[str(m)]"),
    mistake("wrong type", "return distances", "return list(distances.values())"),
    mistake("whole data for a batch", MINIBATCH, "batch_gd(squared_loss_grad, data, w1, step, n)"),
    mistake("wrong in a long run", "step, n", "lambda k: step(min(k, 500)), n"),
    mistake("biased within a run", "grad, data,", "grad, data[rng.integers(len(data), size=len(data))],"),
    mistake("batch of one row", "n, m, rng", "n, 1, rng"),
    mistake("fixed seed", "m, rng", "m, np.random.default_rng(m)"),
]
