"""Answers that suit every reference which is a loop that appends to `path`."""

from grader.catalogue import Answer, mistake, right

LOOP = "for k in range(1, n + 1):"
END = "return np.array(path)"
APPEND = "    path.append(w)"


def leaving(condition: str, *, padded_to: str = "") -> tuple[str, str]:
    """The change that ends the loop on this condition, and perhaps repeats the last iterate up to a length."""
    padding = f"        path += [w] * ({padded_to} - k)\n" if padded_to else ""
    return APPEND, f"{APPEND}\n    if {condition}:\n{padding}        break"


def late_mistakes(step: str = "step") -> list[Answer]:
    """Faults that no short run shows."""
    size = f"{step}(k)"
    return [
        mistake("stops early", *leaving("k >= 100 and np.allclose(w, np.mean(path[-100:], axis=0))")),
        mistake("stops early", *leaving("k == 2000")),
        mistake("beginning lost", "path = [w]", "path = __import__('collections').deque([w], maxlen=1024)"),
        mistake("wrong in a long run", size, f"(max({size}, 0.001) if k > 1500 else {size})"),
        mistake("wrong in a long run", APPEND, f"{APPEND}\n    w = w if k % 1000 else w1"),
    ]


def any_path(step: str = "step") -> list[Answer]:
    size = f"{step}(k)"
    return [
        *late_mistakes(step),
        mistake("stops early", *leaving("np.ndim(w) and k == 1000")),
        right(END, "return path"),
        right(END, "return tuple(np.array(path).tolist())"),
        right("w = w1\n", "w = np.atleast_1d(w1).astype(float)\n"),
        right(END, "return np.array(path, dtype=np.float32)"),
        right(size, f"{step}(np.int64(k))"),
        right(APPEND, f"{APPEND}\n    print(k, w, path)\n    __import__('warnings').warn('slow')"),
        mistake("k off by one", size, f"{step}(k + 1)") if step == "step" else right(size, f"{step}(k=k)"),
        mistake("start left out", "path = [w]", "path = []"),
        mistake("too few updates", END, "return np.array(path[:-1])"),
        mistake("only the last iterate", END, "return w"),
        mistake("nothing returned", END, "print(path)"),
        mistake("integer array", END, "return np.array(path, dtype=np.asarray(w1).dtype)"),
        mistake(
            "state between calls", "path = [w]", "path = globals().setdefault('kept', [])\npath.append(w)"
        ),
    ]


STEP_MISTAKES = [
    mistake("k off by one", "step(k)", "step(k - 1)"),
    mistake("stale k", "step(k)", "step(1)"),
    mistake("step ignored", "step(k)", "(1 / k)"),
    mistake("wrong sign", "w - step(k)", "w + step(k)"),
    mistake("doubled gradient", "step(k)", "2 * step(k)"),
    mistake("cap on the step", "step(k)", "min(step(k), 1)"),
    mistake("floor on the step", "step(k)", "max(step(k), 0.001)"),
    mistake("too few updates", APPEND, f"{APPEND}\n    if np.all(abs(w - path[-2]) < 1e-9):\n        break"),
]

IN_PLACE = [
    right(
        "w = w1\npath = [w]",
        "w = np.array(w1, dtype=float)\npath = [w.copy()]",
        "w = w - ",
        "w -= ",
        "(w)\nreturn",
        "(w.copy())\nreturn",
    ),
    mistake("changes an argument", "w = w - ", "w -= "),
    mistake("one array repeated", "w = w1\n", "w = w1 * 1\n", "w = w - ", "w -= "),
]

PATHS = [*any_path(), *STEP_MISTAKES, *IN_PLACE]

# Without noise, a path that stops at the root looks right until it should leave again.
STAYS_AT_REST = mistake("stays at rest", *leaving("k > 50 and np.allclose(w, path[-50])", padded_to="n"))
