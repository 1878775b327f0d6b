"""Tabular Q-learning."""

import numpy as np


def q_update(
    Q: np.ndarray, s: int, a: int, r: float, s_next: int, done: bool, alpha: float, gamma: float
) -> None:
    """Make one Q-learning update of Q in place, with step size alpha and discount gamma.

    Action a in state s earned r and led to s_next. `done` says whether that ended the episode.
    """
    raise NotImplementedError


def epsilon_greedy(q: np.ndarray, epsilon: float, rng: np.random.Generator) -> int:
    """Return an action, as an index into q, whose values all differ.

    With probability epsilon it is any action, each as likely. Otherwise it is the best.
    """
    raise NotImplementedError


class QLearner:
    """An agent that learns a table."""

    Q: np.ndarray

    def __init__(self, n_states: int, n_actions: int, alpha: float, gamma: float) -> None:
        """Start self.Q at zero, with a row for each state and a column for each action."""
        raise NotImplementedError

    def learn(self, s: int, a: int, r: float, s_next: int, done: bool) -> None:
        """Make one Q-learning update of self.Q."""
        raise NotImplementedError

    def values(self) -> list[float]:
        """Return, for each state, the value of its best action."""
        raise NotImplementedError
