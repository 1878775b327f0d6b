"""What all the algorithms that return a path share: their checks, their mistakes and their right styles."""

from collections.abc import Sequence

import numpy as np

from exercises.callbacks import Step
from exercises.checks.paths import same_path, same_waking_path
from grader.checks import Answer, Call, Check, agrees, exact, long_run, mistake, right
from solutions.setups import (
    CHANGING_STEPS,
    CONSTANT_STEPS,
    LONG,
    LONG_RUN,
    LONG_VECTORS,
    LongSetup,
    Maker,
    Setup,
    SimpleSetup,
    changing_step_examples,
    constant_step_examples,
    setups,
    vector_examples,
)


def path_checks(make: Maker, worked: Sequence[Call] = (), *, noisy: bool = True) -> list[Check]:
    """Four checks against the reference. `worked` are further examples. `noisy` is false if the case has no noise."""

    def simple(step: Step, d: int = 0) -> list[Call]:
        return [make(SimpleSetup(step, d, noisy=noise)) for noise in dict.fromkeys([False, noisy])]

    return [
        exact(
            "Follows the update rule with a constant step size",
            agrees(same_path),
            setups(CONSTANT_STEPS, [0]).map(make),
            examples=[*map(make, constant_step_examples())],
            simple=simple(Step(0.25)),
            count=2,
        ),
        exact(
            "Uses the right step size in each update, however large or small",
            agrees(same_path),
            setups(CHANGING_STEPS, [0]).map(make),
            examples=[*map(make, changing_step_examples()), *(c for c in worked if np.ndim(c.w1) == 0)],
            simple=simple(Step(1, 1, 1)),
            count=2,
        ),
        exact(
            "Works on vectors, and leaves its arguments as they were",
            agrees(same_path),
            setups(CHANGING_STEPS, [2, 3, 4, 5]).map(make),
            examples=[*map(make, vector_examples()), *(c for c in worked if np.ndim(c.w1) == 1)],
            simple=simple(Step(0.25), d=2),
            count=2,
        ),
        long_run(
            LONG_RUN,
            agrees(same_path if noisy else same_waking_path),
            [make(LongSetup(LONG, noisy=noisy)), make(LongSetup(LONG_VECTORS, d=2, noisy=noisy))],
        ),
    ]


def loop_checks(make: Maker, worked: Sequence[Call] = (), *, step: str = "step") -> list[Check | Answer]:
    """The checks, mistakes and right styles of a loop that appends to `path`. `step` is one of its step sizes."""
    return [*path_checks(make, worked), *argument_answers(make), *loop_mistakes(step), *loop_styles(step)]


def descent_checks(make: Maker, worked: Sequence[Call] = (), *, noisy: bool = True) -> list[Check | Answer]:
    """The checks, mistakes and right styles of a loop whose update is `w = w - step(k) * ...`.

    For a setup that is `at_rest`, `make` must give a call whose first update moves nowhere.
    """
    mistakes = DESCENT_MISTAKES if noisy else [*DESCENT_MISTAKES, STAYS_AT_REST]
    return [*path_checks(make, worked, noisy=noisy), *argument_answers(make), *mistakes, *DESCENT_STYLES]


def one_shape_checks(make: Maker, examples: Sequence[Call], dimensions: Sequence[int] = (0,)) -> list[Check | Answer]:
    """The checks and mistakes of an algorithm that takes only numbers (dimension 0), or only vectors."""
    cases = setups(CHANGING_STEPS, [*dimensions], longest=20).map(make)
    return [
        exact("Gives the right results", agrees(same_path), cases, examples=examples, count=8),
        long_run(LONG_RUN, agrees(same_path), [make(LongSetup(LONG, d=dimensions[0]))]),
        *argument_answers(make, dimensions[0]),
        mistake("stops early", before="step = lambda k, step=step: step(k) * (k <= 1000)"),
        mistake("wrong in a long run", before="step = lambda k, step=step: step(min(k, 500))"),
    ]


# Mistakes that are changes to the arguments. These suit any reference.


def argument_answers(make: Maker, d: int = 0) -> list[Answer]:
    """The wrong uses of each argument that these cases pass, and the right but unusual ones."""
    arguments = make(Setup(2, Step(1), d)).arguments
    steps = [name for name, value in arguments.items() if isinstance(value, Step)]
    # Without an n, there is one update for each row of the first argument.
    answers = step_mistakes(*steps, last="n" if "n" in arguments else f"len({next(iter(arguments))})")
    for name in arguments:
        match name:
            case "observe":
                answers += draw_mistakes(name, at="w1")
            case "draw" | "noise":
                answers += draw_mistakes(name)
                answers.append(right(before=f"{name} = iter([{name}() for _ in range(n)]).__next__"))
            case "samples":
                answers.append(drawn_once("samples = [samples[0]] * len(samples)"))
            case "true_grad":
                answers.append(stale_iterate(before="true_grad = lambda w, true_grad=true_grad: true_grad(w1)"))
            case "grad":
                # These go first, since for the squared loss swapped arguments look like a wrong sign.
                answers = [*GRAD_MISTAKES, *answers]
    return answers


def step_mistakes(*steps: str, last: str = "n") -> list[Answer]:
    """Wrong uses of the arguments that are step sizes. `last` is code for the number of updates."""

    def using(formula: str, name: str, cause: str = "") -> Answer:
        before = "\n".join(f"{step} = lambda k, step={step}: {formula}" for step in steps)
        return mistake(name, before=before, cause=cause)

    return [
        using("-step(k)", "wrong sign", "Each update moves the right distance the wrong way."),
        using("step(k + 1)", "k off by one", "Your first update used the step size for k = 2. k starts at 1."),
        using("step(k - 1)", "k off by one", "Your first update used the step size for k = 0. k starts at 1."),
        using("step(1)", "stale k", "Every update used the same step size. Does k go up with each update?"),
        using(f"step({last})", "stale k"),
        using("1 / k", "step ignored", "Your path does not depend on the step size that was passed in."),
        using("1", "step ignored"),
        using("2 * step(k)", "doubled gradient", "Each update moves twice as far as it should. Where does the factor 2 come from?"),
        using("min(step(k), 1)", "cap on the step", "Your step size never exceeds 1. Use it as it is given."),
    ]


def draw_mistakes(draw: str, at: str = "") -> list[Answer]:
    """Wrong uses of an argument that gives a new random value at each call. `at` is code for its arguments."""
    twice = f"{draw} = lambda *w, draw={draw}: (draw(*w), draw(*w))"
    cause = "Your code takes two random values for each update. Take one, and keep it in a variable."
    return [
        mistake("drawn twice", before=f"{twice}[0]", cause=cause),
        mistake("drawn twice", before=f"{twice}[1]"),
        mistake("first sample dropped", before=f"{draw}({at})",
                cause="Your first update used the second random value, so the first was lost."),
        stale_iterate(before=f"{draw} = lambda w, draw={draw}: draw(w1)")
        if at
        else drawn_once(f"{draw} = lambda x={draw}(): x"),
    ]


def drawn_once(before: str) -> Answer:
    return mistake(
        "drawn once", before=before, cause="Every update used the first random value. Each needs a new one."
    )


def stale_iterate(*change: str, before: str = "") -> Answer:
    cause = "Every update is worked out at the start, and not at the latest iterate."
    return mistake("stale iterate", *change, before=before, cause=cause)


GRAD_MISTAKES = [
    mistake("grad ignored", before="grad = lambda w, x: w - x", cause="This path is for the squared loss. Use the grad that is passed in."),
    mistake("arguments swapped", before="grad = lambda w, x, grad=grad: grad(x, w)", cause="grad takes w first, and then the sample."),
    stale_iterate(before="grad = lambda w, x, grad=grad: grad(w1, x)"),
]

# Changes to the text of a reference that is a loop which appends to `path`. The checks name these themselves.

LOOP = "for k in range(1, n + 1):"
END = "return np.array(path)"
APPEND = "    path.append(w)"


def leaving(condition: str, *, padded_to: str = "") -> tuple[str, str]:
    """The change that ends the loop on this condition, and perhaps repeats the last iterate up to a length."""
    padding = f"        path += [w] * ({padded_to} - k)\n" if padded_to else ""
    return APPEND, f"{APPEND}\n    if {condition}:\n{padding}        break"


def loop_mistakes(step: str = "step") -> list[Answer]:
    """Faults of the loop itself. No short run shows the first six."""
    size = f"{step}(k)"
    return [
        mistake("stops early", *leaving("k >= 100 and np.allclose(w, np.mean(path[-100:], axis=0))")),
        mistake("stops early", *leaving("k == 2000")),
        mistake("beginning lost", "path = [w]", "path = __import__('collections').deque([w], maxlen=1024)"),
        mistake("wrong in a long run", size, f"(max({size}, 0.001) if k > 1500 else {size})"),
        mistake("wrong in a long run", APPEND, f"{APPEND}\n    w = w if k % 1000 else w1"),
        mistake("stops early", *leaving("np.ndim(w) and k == 1000")),
        mistake("start left out", "path = [w]", "path = []"),
        mistake("too few updates", END, "return np.array(path[:-1])"),
        mistake("only the last iterate", END, "return w"),
        mistake("nothing returned", END, "print(path)"),
        mistake("integer array", END, "return np.array(path, dtype=np.asarray(w1).dtype)"),
        mistake("state between calls", "path = [w]", "path = globals().setdefault('kept', [])\npath.append(w)"),
    ]


def loop_styles(step: str = "step") -> list[Answer]:
    return [
        right(END, "return path"),
        right(END, "return tuple(np.array(path).tolist())"),
        right("w = w1\n", "w = np.atleast_1d(w1).astype(float)\n"),
        right(END, "return np.array(path, dtype=np.float32)"),
        right(APPEND, f"    w = np.float32(w)\n{APPEND}"),
        right(f"{step}(k)", f"{step}(np.int64(k))"),
        right(f"{step}(k)", f"{step}(k=k)"),
        right(APPEND, f"{APPEND}\n    print(k, w, path)\n    __import__('warnings').warn('slow')"),
    ]


# For a loop whose update is `w = w - step(k) * ...`.
DESCENT_MISTAKES = [
    *loop_mistakes(),
    mistake("wrong start", "w = w1\n", "w = w1 + 0.5\n"),
    mistake("floor on the step", "step(k)", "max(step(k), 0.001)"),
    mistake("wrong update", "step(k)", "7 * step(k)"),
    mistake("too few updates", *leaving("np.all(abs(w - path[-2]) < 1e-9)")),
    mistake("changes an argument", "w = w - ", "w -= "),
    mistake("one array repeated", "w = w1\n", "w = w1 * 1\n", "w = w - ", "w -= "),
]
DESCENT_STYLES = [
    *loop_styles(),
    right("w = w1\npath = [w]", "w = np.array(w1, dtype=float)\npath = [w.copy()]", "w = w - ", "w -= ", "(w)\nreturn", "(w.copy())\nreturn"),
    # Adding up the moves rounds differently, which the waking of a long run magnifies.
    right("w = w1\n", "w, moved = w1, 0\n", "w = w - ", "moved = moved + ", APPEND, f"    w = w1 - moved\n{APPEND}"),
]

# A path that stops at the root, and is padded to its full length, looks right until it should leave again.
STOPS_AT_REST = leaving("k > 50 and np.allclose(w, path[-50])", padded_to="n")
STAYS_AT_REST = mistake("stays at rest", *STOPS_AT_REST)
