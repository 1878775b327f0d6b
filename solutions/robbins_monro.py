"""Finding a root of g from noisy observations.

Every function returns a path w_1, ..., w_{n+1}: it starts with w1, and has shape (n+1,) if w1 is a number
(perhaps an int), or (n+1, d) if w1 is an array of shape (d,). k counts from 1. step(k) takes one int, and is
positive and may exceed 1. No function may change its arguments or keep anything between calls.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exercises import callbacks
from exercises.callbacks import Cubic, Curve, Observe, Stages, Tape
from grader.checks import Call, exercise, mistake, right
from solutions.loops import descent_checks, loop_checks, stale_iterate
from solutions.setups import Setup, SimpleSetup

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


def noiseless(curve: Curve | Cubic) -> Observe:
    return Observe(curve, Tape(np.zeros(1)))


HALF, ONE_OVER_K = callbacks.Step(0.5), callbacks.Step(1, power=1)
LECTURE_RUNS = [
    Call(observe=noiseless(Curve(10)), w1=20, step=HALF, n=3),
    Call(observe=noiseless(Curve(1, slope=0, bend=1)), w1=3, step=ONE_OVER_K, n=10),
]


@exercise(
    points=5,
    checks=descent_checks(lambda s: Call(observe=s.observe(), w1=s.w1, step=s.step, n=s.n), LECTURE_RUNS),
    hints=[
        "Work the docstring's example by hand. What do you need to know to get from 15 to 12.5?",
        "This is the loop of estimate_mean, with a reading in place of the gap to the sample. k runs from 1 to n.",
        "Begin the path with w1. In each update, observe once at the latest iterate, scale the reading by step(k), subtract, and add the result as a new entry.",
    ],
)
def robbins_monro(observe: Callable[[Point], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of

        w_{k+1} = w_k - step(k) * observe(w_k),    k = 1, ..., n.

    observe(w) is g(w) plus noise that is new at each call, so call it once for each update.

    For g(w) = w - 10 without noise, w1 = 20, step(k) = 0.5 and n = 3, the path is 20, 15, 12.5, 11.25.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * observe(w)
        path.append(w)
    return np.array(path)


@exercise(
    points=3,
    checks=descent_checks(lambda s: Call(observe=s.observe(), c=s.level(), w1=s.w1, step=s.step, n=s.n)),
    mistakes=[
        mistake("level ignored", " - c", "", cause="This path looks for g(w) = 0. Where does c come in?"),
        mistake("level added", "- c", "+ c", cause="This path looks for g(w) = -c."),
        mistake("level taken from w", "(observe(w) - c)", "observe(w - c)", cause="This path looks for g(w - c) = 0. c is a value of g, not of w."),
        mistake("missing brackets", "(observe(w) - c)", "observe(w) - c", cause="c is not multiplied by the step size. Check your brackets."),
        mistake("missing brackets", "(observe(w) - c)", "observe(w) + c"),
    ],
    hints=[
        "Robbins-Monro finds where something is zero. What is zero when g(w) equals c?",
        "You need an increasing function whose root is the solution, and a noisy reading of it.",
        "Run Robbins-Monro on how far each reading lies above c. The step size scales that whole difference.",
    ],
)
def solve_level(observe: Callable[[Point], Point], c: Point, w1: Point, step: Step, n: int) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{n+1} that solves g(w) = c, for an increasing g.

    observe(w) is g(w) plus noise that is new at each call, so call it once for each update. c has the shape
    of w1. Update k uses step(k), for k = 1, ..., n.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * (observe(w) - c)
        path.append(w)
    return np.array(path)


@exercise(
    points=3,
    checks=descent_checks(lambda s: Call(draw=s.draw(), w1=s.w1, step=s.step, n=s.n)),
    mistakes=[
        mistake("sample taken for the observation", "(w - draw())", "draw()", cause="A sample alone is not an observation of g(w). What is g(w), with the sample in place of E[X]?"),
        stale_iterate("(w - draw", "(w1 - draw"),
    ],
    alternatives=[right("return robbins_monro(lambda w: w - draw(), w1, step, n)")],
    hints=[
        "You cannot compute g(w), since E[X] is unknown. What do you have that equals E[X] on average?",
        "Put a sample in place of E[X], and you have a noisy reading of g.",
        "In each update, draw one new sample. The reading is how far the latest iterate lies above it.",
    ],
)
def mean_by_rm(draw: Callable[[], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{n+1} for g(w) = w - E[X].

    E[X] is unknown, but draw() gives a new sample of X at each call. Update k uses step(k) and the k-th
    sample alone, for k = 1, ..., n.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * (w - draw())
        path.append(w)
    return np.array(path)


def projected_case(s: Setup) -> Call:
    """The first two observations push past both bounds, unless the steps are tiny."""
    observe = s.observe()
    if isinstance(s, SimpleSetup):
        return Call(observe=observe, w1=s.w1, step=s.step, n=s.n, low=16, high=50)
    if not s.at_rest:
        observe.noise.values[0] += 60 * s.size
        observe.noise.values[1] -= 200 * s.size
    low, high = float(np.min(s.w1)) - 2.5 * s.size, float(np.max(s.w1)) + 3.5 * s.size
    if s.d > 1:
        # Meanwhile one coordinate stays inside.
        observe.noise.values[0, 0] = 0.5 - observe.curve(s.w1)[0]
    return Call(observe=observe, w1=s.w1, step=s.step, n=s.n, low=low, high=high)


CLIPPED_RUNS = [
    Call(observe=noiseless(Cubic()), w1=0, step=ONE_OVER_K, n=12, low=0, high=3),
    Call(observe=noiseless(Curve(4)), w1=-1, step=HALF, n=2, low=-2, high=0),
    Call(observe=noiseless(Curve(np.array([-9.0, 9.0]))), w1=np.zeros(2), step=HALF, n=1, low=-1, high=1),
]
CLIPPED = "np.clip(w - step(k) * observe(w), low, high)"


@exercise(
    points=3,
    checks=loop_checks(projected_case, CLIPPED_RUNS),
    mistakes=[
        mistake("not clipped", "low, high", "-np.inf, np.inf", cause="The path leaves [low, high]."),
        mistake("not clipped", CLIPPED, "np.clip(w, low, high) - step(k) * observe(w)",
                cause="The path leaves [low, high]. Clip each new iterate before you store it."),
        mistake("not clipped", CLIPPED, "np.clip(w, low, high)\n    w = w - step(k) * observe(w)",
                cause="The path leaves [low, high]. Clip each new iterate before you store it."),
        mistake("not clipped", "low, high", "low if k < 1000 else None, high"),
        mistake("one bound only", "low, high", "None, high", cause="The path keeps to one of the bounds only."),
        mistake("one bound only", "low, high", "low, None"),
        mistake("one bound only", "low, high", "low or None, high or None"),
        mistake("clipped afterwards", "return np.clip(robbins_monro(observe, w1, step, n), low, high)",
                cause="You clip what you store, but go on from the iterate as it was before clipping."),
        mistake("clipped afterwards", "return np.clip(robbins_monro(lambda w: observe(np.clip(w, low, high)), w1, step, n), low, high)"),
        mistake("move clipped", CLIPPED, "w - np.clip(step(k) * observe(w), low, high)",
                cause="You clip the move. low and high are bounds on the iterate."),
        mistake("move clipped", CLIPPED, "w - step(k) * np.clip(observe(w), low, high)",
                cause="You clip the observation. low and high are bounds on the iterate."),
        mistake("raises ValueError", CLIPPED, "min(max(w - step(k) * observe(w), low), high)"),
    ],
    alternatives=[right(CLIPPED, "np.maximum(low, np.minimum(high, w - step(k) * observe(w)))")],
    hints=[
        "If an update lands outside the interval, where does the next one start?",
        "Clipping the finished path is too late: the readings were taken at the runaway points.",
        "Inside the loop, make the usual update, then bring each coordinate back between low and high. Record that value and go on from it.",
    ],
)
def projected_rm(
    observe: Callable[[Point], Point], w1: Point, step: Step, n: int, low: float, high: float
) -> Array:
    """Return the path of robbins_monro when each new iterate is clipped to [low, high].

    The next update starts from the clipped iterate. low and high are numbers that bound every coordinate,
    and w1 lies between them. Clipping rescues g(w) = w**3 - 5, whose iterates otherwise fly off.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = np.clip(w - step(k) * observe(w), low, high)
        path.append(w)
    return np.array(path)


def dvoretzky_case(s: Setup) -> Call:
    def smaller(formula: callbacks.Step) -> callbacks.Step:
        return callbacks.Step(round(0.6 * formula.scale, 15), formula.shift + 2, formula.power)

    alpha = s.step
    beta = (
        Stages(tuple(map(smaller, alpha.formulas)), alpha.ends)
        if isinstance(alpha, Stages)
        else smaller(alpha)
    )
    return Call(noise=s.noise(), w1=0.0 if s.at_rest else s.w1, alpha=alpha, beta=beta, n=s.n)


@exercise(
    points=2,
    checks=loop_checks(dvoretzky_case, step="alpha"),
    mistakes=[
        mistake("alpha and beta swapped", before="alpha, beta = beta, alpha", cause="alpha and beta have changed places."),
        mistake("one step size for both", before="beta = alpha",
                cause="One step size does the work of both. alpha shrinks w, and beta scales the noise."),
        mistake("one step size for both", before="alpha = beta"),
        mistake("noise subtracted", "+ beta", "- beta", cause="The noise enters with the wrong sign."),
        mistake("alpha for 1 - alpha", "(1 - alpha(k))", "alpha(k)",
                cause="alpha(k) is the share of w that is lost, not the share that is kept."),
    ],
    alternatives=[right("(1 - alpha(k)) * w", "w - alpha(k) * w")],
    hints=[
        "Without noise, what does one update do to w?",
        "There are two schedules, and both take the same k, counted from 1. Only one of them touches the noise.",
        "In each update, keep the share 1 - alpha(k) of the latest value, and add one new value of the noise, scaled by beta(k).",
    ],
)
def dvoretzky(noise: Callable[[], Point], w1: Point, alpha: Step, beta: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of the process in Dvoretzky's theorem,

        w_{k+1} = (1 - alpha(k)) * w_k + beta(k) * noise(),    k = 1, ..., n.

    noise() gives a new value at each call, so call it once for each update.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = (1 - alpha(k)) * w + beta(k) * noise()
        path.append(w)
    return np.array(path)
