"""Values reach a check as they were returned, and `expect` compares whatever a numerical course returns."""

from collections import deque, namedtuple
from math import inf, nan

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.checks import After, Call, Opaque, Wrong, as_array, expect, matches
from grader.checks.values import describe
from grader.run.trees import TooLarge
from grader.run.wire import Decoder, Encoder


def received(value):
    encoder = Encoder()
    decoder = Decoder(encoder.pack(encoder.encode(value)), {})
    return decoder.decode(decoder.message)


def exactly(value):
    """Equal only for values that have the same types throughout."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, list | tuple | dict):
        return type(value), [exactly(item) for item in (value.items() if isinstance(value, dict) else value)]
    return type(value), sorted(map(repr, value)) if isinstance(value, set | frozenset) else repr(value)


numbers = st.floats() | st.integers() | st.booleans()
keys = st.text() | st.integers() | st.tuples(st.integers(), st.text())
dtypes = st.sampled_from([bool, np.int8, np.int64, np.uint64, np.float32, float, complex])
tables = arrays.arrays(dtypes, arrays.array_shapes(min_side=0, max_side=3))
stretches = st.lists(
    st.tuples(
        numbers | tables | st.lists(numbers, max_size=2) | st.tuples(numbers, numbers), st.integers(1, 12)
    )
).map(lambda pairs: [item for item, times in pairs for _ in range(times)])
values = st.recursive(
    st.none()
    | numbers
    | st.complex_numbers()
    | keys
    | st.sets(keys)
    | st.frozensets(keys)
    | tables
    | stretches,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=4,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(values)
def test_any_value_arrives_as_it_was_and_matches_itself(value):
    assert exactly(received(value)) == exactly(value)
    assert matches(received(value), value)


@pytest.mark.parametrize(
    "value",
    [
        [0.5] * 9,
        "步长\x1b" * 5000,
        [20, *[0.5, 3] * 20_000],
        [[0, 1.5]] * 40_000,
        [[1, 2], *[np.ones(2)] * 40_000],
        [2**60 + 1] * 9,
    ],
    ids=lambda value: ascii(value[:2]),
)
def test_long_values_arrive_as_they_were(value):
    assert exactly(received(value)) == exactly(value)


def test_what_is_not_a_plain_type_arrives_as_the_nearest_one():
    point = namedtuple("Point", "x y")(np.float32(0.5), np.int8(2))
    value = [point, deque([np.True_]), np.array(1.5), np.array(["a"]), np.ones(1, ">f8"), object()]
    assert exactly(received(value)) == exactly([(0.5, 2), [True], 1.5, ["a"], np.ones(1), Opaque("object")])


@pytest.mark.parametrize(
    "make",
    [lambda: "x" * 2**21, lambda: np.ones(2**18), lambda: [0] * 50_001, lambda: [[0.0] * 1000] * 1000],
)
def test_a_value_past_the_limits_is_refused_rather_than_cut(make):
    with pytest.raises(TooLarge):
        received(make())


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([], []),
        ([], np.empty((0, 3))),
        (np.array([]), ()),
        ({}, {}),
        ((1, 2.0000001), [1.0, 2.0]),
        (np.array([1.0, 2.0]), (1, 2)),
        ([[1], (2, 3)], [[1], [2, 3]]),
        ({"b": [1], (0, 1): "up"}, {(0, 1): "up", "b": np.ones(1)}),
        (1, True),
        ([True, False], np.array([True, False])),
        (1j + 1e-9, 1j),
        (2.0, 2 + 0j),
        (sp.Rational(1, 2), 0.5),
        ([inf, nan, 1], [inf, nan, 1.0000001]),
        (frozenset("ab"), set("ba")),
        (None, None),
        (After("ignored", {"Q": [1]}), After(None, {"Q": np.ones(1)})),
    ],
)
def test_expect_accepts(value, expected):
    expect(value, expected)


@pytest.mark.parametrize(
    ("value", "expected", "mistake"),
    [
        ([0], [], "wrong shape"),
        ([], [0.0], "wrong shape"),
        ("", [], "wrong type"),
        (None, [], "nothing returned"),
        ((1, 2, 3), (1, 2), "wrong shape"),
        ((0.002, 10**6), (0.001, 10**6), "wrong value"),
        ([(0.002, 10**6)] * 9, [(0.001, 10**6)] * 9, "wrong value"),
        ([(1, True)], [(1, True)] * 9, "wrong shape"),
        (10**30 + 1, 10**30, "wrong value"),
        ([10**9 + 1], [10**9], "wrong value"),
        (np.array([255], np.uint8), [-1.0], "wrong value"),
        ({"a": 1}, {"b": 1}, "wrong keys"),
        ({"a": [1, 3]}, {"a": [1, 2]}, "wrong value"),
        ([("a", 1)], {"a": 1}, "wrong type"),
        ("x" * 600 + "a", "x" * 600 + "b", "wrong value"),
        ("1", 1, "wrong type"),
        (["a", "b"], "ab", "wrong type"),
        (True, 1.0, "wrong type"),
        (False, True, "wrong value"),
        (1j, -1j, "wrong value"),
        (1 + 1j, 1.0, "wrong type"),
        (nan, 1.0, "wrong value"),
        (-inf, inf, "wrong value"),
        ([inf, 2], [inf, 1], "wrong value"),
        (0, None, "wrong value"),
        (np.ones(2), None, "wrong value"),
        (After(1, {"Q": [0]}), After(1, {"Q": [1]}), "wrong value"),
        (After(None, {"Q": [1]}), After(1, {"Q": [1]}), "nothing returned"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_expect_refuses(value, expected, mistake):
    with pytest.raises(Wrong) as refusal:
        expect(value, expected)
    assert refusal.value.mistake == mistake


def test_feedback_points_to_the_first_difference_in_a_large_result():
    with pytest.raises(Wrong) as refusal:
        expect({"Q": np.eye(9)}, {"Q": np.diag([*[1] * 8, 0.5])})
    assert refusal.value.evidence.yours == ("result['Q'][8, 8] =", "1")
    assert refusal.value.evidence.expected == ("result['Q'][8, 8] =", "0.5")


@pytest.mark.parametrize(
    ("value", "result", "expected"), [("b", "b", "a"), ([0, 0], 0, [1, 2]), ([], [], [1])]
)
def test_a_suspect_of_any_type_names_the_mistake(value, result, expected):
    with pytest.raises(Wrong, match="the cause"):
        expect(value, expected, suspects=[("other", 7, "another"), ("suspect", result, "the cause")])


@pytest.mark.parametrize(
    "value", [(1, 2), np.array([1, 2], np.uint8), [np.ones(1), 2], np.float32([[1], [2]])]
)
def test_as_array_gives_floats_for_any_sequence_of_numbers(value):
    assert exactly(as_array(received(value), (2,))) == exactly(np.array([1.0, 2.0]))


def test_a_call_is_described_alike_in_every_run():
    call = Call(Q={(0, "up"): np.ones(2)}, env=object(), f=received)
    assert describe(call) == "Q = {(0, 'up'): [1, 1]}, env = object(...), f = received"
