"""Tabular Q-learning."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from exercises.checks.q_learning import explores_fairly
from grader.checks import Call, Rng, exercise, mistake, right, statistical

# Feedback shows a case, so these are numbers that a student can work with by hand.
rewards, rates = st.integers(-9, 9).map(float), st.sampled_from([0.1, 0.25, 0.5, 0.9])
states, actions = st.integers(0, 2), st.integers(0, 1)
step = {"s": states, "a": actions, "r": rewards, "s_next": states, "done": st.booleans()}
table = np.array([[1.0, 2.0], [4.0, 8.0], [-6.0, -2.0]])


@exercise(
    points=4,
    changes=["Q"],
    examples=[
        Call(Q=table, s=0, a=0, r=1.0, s_next=1, done=False, alpha=0.5, gamma=0.5),
        Call(Q=table, s=0, a=1, r=6.0, s_next=1, done=True, alpha=0.25, gamma=0.5),
        Call(Q=table, s=2, a=0, r=0.0, s_next=2, done=False, alpha=0.25, gamma=0.5),
    ],
    cases=st.builds(Call, Q=arrays(float, (3, 2), elements=rewards), **step, alpha=rates, gamma=rates),
    mistakes=[
        mistake("same action next", "Q[s_next].max()", "Q[s_next, a]", cause="The next action is not a."),
        mistake("looks past the end", before="done = False", cause="Nothing follows an episode's end."),
        mistake("changes a copy", before="Q = Q.copy()", cause="The caller's table stays as it was."),
    ],
    alternatives=[right("Q[s][a] += alpha * (r + gamma * max(Q[s_next]) * (not done) - Q[s][a])\nreturn Q")],
    hints=["First work out the target.", "How far is the entry from the target? Move it a share of that."],
)
def q_update(
    Q: np.ndarray, s: int, a: int, r: float, s_next: int, done: bool, alpha: float, gamma: float
) -> None:
    """Make one Q-learning update of Q in place, with step size alpha and discount gamma.

    Action a in state s earned r and led to s_next. `done` says whether that ended the episode.
    """
    target = r if done else r + gamma * Q[s_next].max()
    Q[s, a] += alpha * (target - Q[s, a])


def choices(q, epsilon):
    """An experiment: the same choice 1,500 times, each with a generator of its own."""
    return lambda rng: [
        Call(q=np.array(q), epsilon=epsilon, rng=Rng(int(seed))) for seed in rng.integers(2**63, size=1500)
    ]


@exercise(
    points=3,
    checks=[
        statistical("Explores often", explores_fairly, choices([1.0, 5.0, 2.0], 0.75)),
        statistical("Explores seldom", explores_fairly, choices([-1.0, -4.0], 0.2)),
    ],
    mistakes=[
        mistake("explores too little", "<", ">"),
        mistake("wrong shares", "rng.integers(len(q))", "rng.choice(np.argsort(q)[:-1])"),
        mistake("not an action", "int(np.argmax(q))", "q.max()"),
    ],
    alternatives=[right("return rng.choice(len(q), p=epsilon / len(q) + (1 - epsilon) * (q == q.max()))")],
    hints=["First decide whether to explore.", "rng.random() is below p with probability p."],
)
def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Return an action, as an index into q, whose values all differ.

    With probability epsilon it is any action, each as likely. Otherwise it is the best.
    """
    if rng.random() < epsilon:
        return int(rng.integers(len(q)))
    return int(np.argmax(q))


def lifetime(alpha, gamma, steps):
    call = Call(n_states=3, n_actions=2, alpha=alpha, gamma=gamma)
    for arguments in steps:
        call = call.then("learn", **arguments)
    return call.ask("Q").ask("values")


win = {"s": 1, "a": 1, "r": 6.0, "s_next": 2, "done": True}
approach = {"s": 0, "a": 1, "r": 0.0, "s_next": 1, "done": False}


@exercise(
    points=3,
    examples=[lifetime(0.25, 0.5, [win, approach])],
    cases=st.builds(lifetime, rates, rates, st.lists(st.builds(dict, **step), min_size=1, max_size=6)),
    mistakes=[
        mistake("integer table", "n_actions))", "n_actions), dtype=int)", cause="Your table rounds."),
        mistake("rates swapped", "= alpha, gamma", "= gamma, alpha", cause="alpha and gamma changed places."),
        mistake("wrong axis", "axis=1", "axis=0", cause="That is a value for each action, not each state."),
    ],
    alternatives=[right("self.Q.max(axis=1).tolist()", "[max(row) for row in self.Q]")],
    hints=["Keep alpha and gamma on self, and let q_update do the learning."],
)
class QLearner:
    """An agent that learns a table."""

    Q: np.ndarray

    def __init__(self, n_states: int, n_actions: int, alpha: float, gamma: float) -> None:
        """Start self.Q at zero, with a row for each state and a column for each action."""
        self.Q = np.zeros((n_states, n_actions))
        self.alpha, self.gamma = alpha, gamma

    def learn(self, s: int, a: int, r: float, s_next: int, done: bool) -> None:
        """Make one Q-learning update of self.Q."""
        q_update(self.Q, s, a, r, s_next, done, self.alpha, self.gamma)

    def values(self) -> list[float]:
        """Return, for each state, the value of its best action."""
        return self.Q.max(axis=1).tolist()
