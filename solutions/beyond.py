"""Where stochastic approximation leads. These exercises are optional.

k counts from 1, and step(k) is the step size of update k. No function may change its arguments or keep
anything between calls.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exercises import callbacks
from exercises.checks.running_means import same_means
from grader.checks import Call, exercise, mistake, right
from solutions.formulas import sample_checks
from solutions.loops import one_shape_checks
from solutions.setups import TRIPLE, Setup

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


STEP = callbacks.Step(1, 1, 1)


def walk_case(s: Setup) -> Call:
    """A walk on a row of states, which starts again in the middle whenever it steps off an end."""
    transitions, state = [], s.d // 2
    for step in s.rng.choice([-1, 1], s.n).tolist():
        following = state + step if 0 <= state + step < s.d else None
        transitions.append((state, float(step), following))
        state = s.d // 2 if following is None else following
    return Call(transitions=transitions, v1=s.w1, gamma=0.9, step=s.step)


@exercise(
    points=0,
    checks=one_shape_checks(
        walk_case,
        examples=[Call(transitions=[(1, 0.5, 0), (0, 2.0, 0), (0, 3.0, None)], v1=TRIPLE, gamma=0.5, step=STEP)],
        dimensions=[3, 5, 7],
    ),
    mistakes=[
        mistake("no discount", "gamma * ", "", cause="The value of the next state is not discounted."),
        mistake("no bootstrapping", "r + gamma * v[s_next]", "r", cause="The target leaves out the value of the next state."),
        mistake("state 0 taken for the end", "s_next is None", "not s_next", cause="You treat state 0 as the end of an episode. Only None ends one."),
        *(
            mistake("end has a value", "r if s_next", f"r + gamma * v[{state}] if s_next",
                    cause="When an episode ends, your target still takes in a state's value. The end is worth 0.")
            for state in ("-1", "0", "s")
        ),
        mistake("k counts visits", "step(k)", "step(sum(earlier[0] == s for earlier in transitions[:k]))",
                cause="Your k counts the visits to each state. Here it counts all the transitions."),
        mistake("changes an argument", ".copy()", ""),
    ],
    alternatives=[right("v[s] -= step(k) * (v[s] - target)", "v[s] = (1 - step(k)) * v[s] + step(k) * target")],
    hints=[
        "One update is estimate_mean for one state. What plays the part of the sample?",
        "Each row of the path needs its own copy of the values. State 0 is a real state: only None ends an episode.",
        "The target is the reward plus the discounted value of the next state, or the reward alone at the end. Move the value of s towards it by the share step(k), where k counts all transitions.",
    ],
)
def td_zero(
    transitions: Sequence[tuple[int, float, int | None]], v1: Array, gamma: float, step: Step
) -> Array:
    """Return the path v_1, ..., v_{n+1} of TD(0), which is Robbins-Monro on the Bellman equation.

    v1 holds a first guess of the value of each of S states. The k-th of the n transitions is (s, r, s_next):
    the walk left state s, earned r, and came to s_next, which is None if the episode ended. Update k changes
    the value of s alone:

        v(s) <- v(s) - step(k) * (v(s) - (r + gamma * v(s_next))),

    where the end of an episode has the value 0. The path starts with v1, and has shape (n+1, S).
    """
    path = [v1]
    for k, (s, r, s_next) in enumerate(transitions, start=1):
        v = path[-1].copy()
        target = r if s_next is None else r + gamma * v[s_next]
        v[s] -= step(k) * (v[s] - target)
        path.append(v)
    return np.array(path)


def quantile_case(s: Setup) -> Call:
    # The offset keeps samples clear of the path, where rounding would decide the comparison.
    return Call(samples=s.samples(s.n) + 0.00137, q=0.3, w1=s.w1, step=s.step)


NEAR_TIES = [Call(samples=np.array([2, 4, 3.2]), q=0.9, w1=w1, step=STEP) for w1 in (3, 2, 2 - 1e-9)]


@exercise(
    points=0,
    checks=one_shape_checks(quantile_case, NEAR_TIES),
    mistakes=[
        mistake("wrong tail", before="q = 1 - q", cause="This path looks for the quantile 1 - q."),
        mistake("tie miscounted", "x <= w", "x < w", cause="A sample here equals the iterate. What does the docstring say is observed then?"),
        mistake("tie miscounted", "float(x <= w)", "np.heaviside(w - x, 0.5)"),
    ],
    alternatives=[right("w - step(k) * (float(x <= w) - q)", "w + step(k) * (q if x > w else q - 1)")],
    hints=[
        "Which quantity, computed from one sample, has the expectation P(X <= w)?",
        "This is solve_level, with q as the level and a reading of 1 or 0.",
        "If the sample is at most the latest iterate, move down by the step size times 1 - q. Otherwise move up by the step size times q.",
    ],
)
def running_quantile(samples: Array, q: float, w1: float, step: Step) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{N+1} for g(w) = P(X <= w) - q, whose root is the q-quantile.

    samples has shape (N,). Update k knows only whether the k-th sample is at most w_k: it observes 1 if so,
    and 0 if not, in place of the probability.
    """
    w = w1
    path = [w]
    for k, x in enumerate(samples, start=1):
        w = w - step(k) * (float(x <= w) - q)
        path.append(w)
    return np.array(path)


@exercise(
    points=0,
    checks=sample_checks(same_means, "path", slow=True),
    mistakes=[
        mistake("start counted as a sample", ".mean(axis=0)", ".sum(axis=0) / (k + 1)",
                cause="Each mean is taken over one sample too many, as if there were a 0 before the first."),
        mistake("wrong in a long run", "path[:k]", "path[max(0, k - 1000) : k]"),
    ],
    alternatives=[right("from mean import incremental_mean\nreturn list(incremental_mean(path))")],
    hints=[
        "What is the first row of the result? And the second?",
        "You solved this in lesson 1. Here the samples are the rows of the path.",
        "Divide the running totals of the rows by 1, 2, 3 and so on. For vectors, divide each row by its count, not each column.",
    ],
)
def polyak_average(path: Array) -> Array:
    """Return the averaged path, of the same shape: its k-th row is the mean of the first k rows of path."""
    return np.array([path[:k].mean(axis=0) for k in range(1, len(path) + 1)])
