"""Whatever bytes come back from student code, the judge gives a verdict, and never a pass that was not earned."""

import json
import os
import random
import struct

import numpy as np
import pytest
from helpers import ROOT, all_solutions

from grader.course import load_course
from grader.judge.plan import make_plan
from grader.judge.trial import decide, read_outcomes
from grader.run.launch import Launcher
from grader.run.remote import ChildRunner
from grader.run.wire import Decoder, Encoder
from grader.submission import Source

# For a longer search: FUZZ_ROUNDS=1000 pytest tests/run/test_replies.py
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 15))
ODD_VALUES = [
    *(None, True, 0, -1, 10**400, 1e308, float("nan"), float("inf"), "", "\x1b[2J\ud800", [], {}, [[[[]]]]),
    *(
        ["array", "<f8", shape]
        for shape in ([], [0], [-1], [2**62], [1, 1, 1], [0, 2**20], [1.5], ["a"], [2, 0])
    ),
    *(
        *(["array", dtype, [1]] for dtype in ("|b1", "<c16", "|u1", "|O", "<U1")),
        ["complex", 0.0, 1.0],
        ["after", None, ["dict", []]],
        ["tuple", [1.0, "\x1b[2J" * 10_000]],
        ["list", []],
        ["set", [["list", []]]],
        ["dict", [[1, 2]]],
        ["dict", [[1]]],
        ["opaque", 3],
        ["list", [None, "a"]],
    ),
    *(
        ["Rational", 1, 0],
        ["Rational", 10**1000, 3],
        ["Float", float("inf")],
        ["Symbol", "<b>"],
        ["NaN"],
        ["Tuple"],
    ),
    *(["Pow", ["Rational", 10, 1], ["Rational", 10**10, 1]], ["factorial", ["Rational", 999, 1]], ["Reals"]),
    *(
        "Sum",
        "E",
        "D",
        "Pow",
        "exp",
        "floor",
        "Piecewise",
        "Interval",
        "Max",
        "Limit",
        "Indexed",
        "__import__",
    ),
    *(["expression", tree] for tree in (["Infinity"], ["ImaginaryUnit"], ["BooleanTrue"], ["Symbol", "k"])),
]


@pytest.fixture(scope="module")
def honest_replies():
    course = load_course(ROOT)
    sources = {name.removesuffix(".py"): Source(name, text) for name, text in all_solutions().items()}
    plans = [make_plan(course, exercise, 1, hidden=True) for exercise in course.exercises]
    with Launcher(course, "none") as launcher, ChildRunner(launcher, course, sources) as runner:
        return [
            (p, trial, runner.run(p.exercise.id, trial.request).body) for p in plans for trial in p.trials
        ]


def lists_in(tree):
    if isinstance(tree, list) and tree:
        yield tree
        for branch in tree:
            yield from lists_in(branch)


def mutate(reply, dice):
    end = 4 + struct.unpack_from("<I", reply)[0]
    message, arrays = json.loads(reply[4:end]), bytearray(reply[end:])
    if dice.random() < 0.1:
        at = dice.randrange(len(reply))
        return reply[:at] + dice.randbytes(dice.randrange(4)) + reply[at + dice.choice([1, len(reply)]) :]
    if arrays and dice.random() < 0.3:
        odd = dice.choice([float("nan"), float("inf"), -1e308, 0.0])
        for _ in range(dice.choice([1, 50])):
            struct.pack_into("<d", arrays, 8 * dice.randrange(len(arrays) // 8), odd)
    else:
        parts = list(lists_in(message))
        part = dice.choice(parts)
        at = dice.randrange(len(part))
        part[at : at + dice.randrange(2)] = json.loads(json.dumps([dice.choice([*ODD_VALUES, *parts[-20:]])]))
    text = json.dumps(message).encode()
    return struct.pack("<I", len(text)) + text + bytes(arrays)


def test_honest_replies_pass(honest_replies):
    assert all(decide(plan, trial.check, trial.calls, reply).passed for plan, trial, reply in honest_replies)


def test_no_reply_makes_a_check_fail(honest_replies):
    dice, faults = random.Random(7), {}
    for plan, trial, reply in honest_replies * ROUNDS:
        mutant = mutate(reply, dice)
        verdict = decide(plan, trial.check, trial.calls, mutant)
        if verdict.undecided and "check itself" in verdict.undecided:
            faults[plan.exercise.id, verdict.undecided] = mutant[4:300]
        if verdict.wrong:
            text = f"{verdict.wrong.cause}{verdict.wrong.evidence}{verdict.wrong.mistake}"
            assert "\x1b" not in text
            assert len(text.encode()) < 20_000
    assert faults == {}


def rewritten(plan, reply, change):
    """The reply with `change` applied to the list of returned values."""
    outcomes = list(read_outcomes(plan.course, Decoder(reply, plan.vocabulary)))
    encoder, values = Encoder(), change([outcome.value for outcome in outcomes])
    pairs = zip(values, outcomes, strict=False)
    return encoder.pack(
        ["outcomes", [["returned", encoder.encode(v), outcome.touched] for v, outcome in pairs]]
    )


def filled(value, number):
    """A value of the same form, with this number in place of everything in it."""
    if isinstance(value, dict):
        return {key: filled(item, number) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [filled(item, number) for item in value] or number
    return np.full(value.shape, number) if isinstance(value, np.ndarray) else number


def test_a_reply_passes_only_if_it_answers_every_call(honest_replies):
    for plan, trial, reply in honest_replies:
        assert decide(plan, trial.check, trial.calls, rewritten(plan, reply, list)).passed
        assert decide(
            plan, trial.check, trial.calls, rewritten(plan, reply, lambda values: values[:-1])
        ).wrong


@pytest.mark.parametrize("number", [float("nan"), float("inf"), -1e308])
def test_no_exercise_is_passed_by_an_extreme_number_in_the_right_shape(honest_replies, number):
    refused = set()
    for plan, trial, reply in honest_replies:
        forged = rewritten(plan, reply, lambda values: filled(values, number))
        if not decide(plan, trial.check, trial.calls, forged).passed:
            refused.add(plan.exercise.id)
    assert refused == {plan.exercise.id for plan, _trial, _reply in honest_replies}


@pytest.mark.parametrize(
    "message", [b"", b"[" * 100_000, b"9" * 10_000, b"\xff\xfe", b'["outcomes", []]', b"{}"]
)
def test_nonsense_is_refused(honest_replies, message):
    plan, trial, _ = honest_replies[0]
    verdict = decide(plan, trial.check, trial.calls, struct.pack("<I", len(message)) + message)
    assert verdict.wrong.mistake == "unreadable result"


@pytest.mark.parametrize(
    "tree",
    [
        ["Add", ["Tuple"], ["Pi"]],
        ["Pow", ["Pi"], ["Tuple", ["Pi"]]],
        ["Indexed", ["Tuple"], ["Symbol", "k"]],
        ["Pow", ["Rational", 10, 1], ["Pow", ["Rational", 10, 1], ["Rational", 10, 1]]],
    ],
)
def test_a_malformed_or_explosive_expression_is_refused_unread(honest_replies, tree):
    plan, trial, _ = next(entry for entry in honest_replies if entry[0].exercise.name == "sum_of_squares")
    message = json.dumps(["outcomes", [["returned", ["expression", tree], []]]]).encode()
    verdict = decide(plan, trial.check, trial.calls, struct.pack("<I", len(message)) + message)
    assert verdict.wrong.mistake in ("unreadable result", "result too large")
