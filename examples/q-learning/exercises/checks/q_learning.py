"""What many epsilon-greedy choices look like. Students get this file."""

from grader.checks import Suspicion, Wrong, as_array, chance


def explores_fairly(runs):
    q, epsilon, n = runs[0].call.q, runs[0].call.epsilon, len(runs)
    actions = [as_array(run.value, ()) for run in runs]
    counts = [actions.count(action) for action in range(len(q))]
    if sum(counts) < n:
        raise Wrong("not an action", "An action is an index into q.")
    shares = epsilon / len(q) + (1 - epsilon) * (q == q.max())
    seen = f"With q = {q.tolist()} and epsilon = {epsilon}, the actions came up {counts} times."
    # The first suspicion that chance cannot explain is reported, so the narrower one goes first.
    odds = chance.excess(counts[q.argmax()], n, shares.max())
    yield Suspicion(odds, "explores too little", f"{seen} The best one came up too often.")
    odds, _worst = chance.frequency(counts, n, shares)
    yield Suspicion(odds, "wrong shares", f"{seen} Exploring picks evenly among all, the best included.")
