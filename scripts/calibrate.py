"""Measure the checks' error rates on the catalogue, over many seeds. The defaults take about two CPU hours.

python scripts/calibrate.py [--right-seeds 1000] [--wrong-seeds 200] [EXERCISE ...]
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from grader.checks import Run, Suspicion
from grader.checks.kinds import Statistical, Symbolic
from grader.course import Exercise, load_course
from grader.judge.plan import Plan, make_plan
from grader.pipeline.marker import Marker, choose_isolation
from grader.pipeline.pool import Pool
from grader.run.launch import core_count
from grader.verify import known_answers, with_body

LOOSE_LEVEL = 0.01
SIGNIFICANCE = 1e-4
CHUNK = 50

# Keys are (what is counted, what it is counted for).
Tally = Counter[tuple[str, str]]


def observed(plan: Plan, seen: list[tuple[str, bool]]) -> Plan:
    """The same plan, noting for each statistical test and check whether it would fail at the loose level."""

    def watch(check: Statistical, runs: Sequence[Run]) -> list[Suspicion]:
        tests = list(check.judge(runs))
        seen.extend((f"{check.title}, test {n}", test.chance <= LOOSE_LEVEL) for n, test in enumerate(tests))
        seen.append((check.title, any(test.chance * len(tests) <= LOOSE_LEVEL for test in tests)))
        return tests

    trials = [
        replace(t, check=replace(t.check, judge=partial(watch, t.check)))
        if isinstance(t.check, Statistical)
        else t
        for t in plan.trials
    ]
    return replace(plan, trials=trials)


def run_chunk(marker: Marker, wrong_seeds: int, task: tuple[Exercise, range]) -> Tally:
    (exercise, seeds), course = task, marker.course
    if all(isinstance(trial.check, Symbolic) for trial in marker.plan(exercise.id).trials):
        return Tally()  # No seed reaches these.
    seen: list[tuple[str, bool]] = []
    plans = [observed(make_plan(course, exercise, seed, hidden=True), seen) for seed in seeds]
    tally = Tally()
    for number, (mistake, body) in enumerate(known_answers(course, exercise)):
        name = f"{exercise.id} #{number}"
        seen.clear()
        tried = plans if mistake is None else plans[: max(0, wrong_seeds - seeds.start)]
        for result in marker.judge(with_body(course, exercise, body), tried):
            tally["wrong runs" if mistake else "right runs", name] += 1
            if mistake:
                tally["escapes", name] += result.status != "failed"
            else:
                tally["false failures", name] += result.status != "passed"
        for test, alarm in [] if mistake else seen:
            tally["tests", f"{name}: {test}"] += 1
            tally["alarms", f"{name}: {test}"] += alarm
    return tally


def binomial_tail(count: int, trials: int, p: float) -> float:
    return 1 - sum(math.comb(trials, i) * p**i * (1 - p) ** (trials - i) for i in range(count))


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--right-seeds", type=int, default=1000)
    parser.add_argument("--wrong-seeds", type=int, default=200)
    arguments, course = parser.parse_args(), load_course()
    tasks = [
        (exercise, range(first, min(first + CHUNK, arguments.right_seeds)))
        for exercise in [course.find(name) for name in arguments.names] or course.exercises
        for first in range(0, arguments.right_seeds, CHUNK)
    ]
    tally = Tally()
    with Pool(course, core_count(), partial(Marker, course, 0, choose_isolation(trust=False))) as pool:
        for part in pool.map(run_chunk, arguments.wrong_seeds, tasks):
            tally.update(part)

    def counts(what: str) -> dict[str, int]:
        return {name: count for (kind, name), count in tally.items() if kind == what and count}

    for what in ("right runs", "wrong runs", "tests"):
        print(f"{what}: {sum(counts(what).values())}, of {len(counts(what))} kinds")
    for what in ("false failures", "escapes"):
        print(f"{what}: {sum(counts(what).values())} {counts(what)}")
    tails = {
        name: binomial_tail(n, tally["tests", name], LOOSE_LEVEL) for name, n in counts("alarms").items()
    }
    for name in sorted(tails, key=tails.__getitem__)[:3]:
        print(
            f"at level {LOOSE_LEVEL}: {tally['alarms', name]} in {tally['tests', name]}, p = {tails[name]:.2g}, {name}"
        )
    return bool(
        counts("false failures") or counts("escapes") or min(tails.values(), default=1) < SIGNIFICANCE
    )


if __name__ == "__main__":
    sys.exit(main())
