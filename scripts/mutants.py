"""Mutate the numeric reference solutions mechanically, and see that the checks catch every mutant.

python scripts/mutants.py
"""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from grader.course import Exercise, load_course
from grader.judge.plan import HOME_SEED, make_plan
from grader.pipeline.marker import Marker, choose_isolation
from grader.pipeline.pool import Pool
from grader.publish.stubs import read_solution
from grader.run.launch import core_count
from grader.verify import with_body

MODULES = ("mean", "robbins_monro", "gradient_descent", "beyond")
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv)
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot)

# Mutants that still follow the docstring: a pattern of "exercise: changed line", and why.
EQUIVALENT = {
    r": path = \[w1\]$": "w is still w1 there",
    r"len\((data|path) [+-] 1\)": "adding a number to an array keeps its length",
    r"data\[rows? - 1\]": "index -1 is the last row, so the draw is still uniform",
    r"norm\((true - noisy|w_star - w|data.mean\(axis=0\) - path)": "a vector and its negative have one length",
    r"clip\(low, ": "clip(a, b, c) is min(max(a, b), c), in which a and b commute",
    r"incremental_mean: w = -?1.0$": "the first update erases the start",
    r"tracking_step: return 0.08$": "this constant meets the goal too",
}


def variants(node: ast.AST, names: list[str]) -> Iterator[tuple[str, ast.AST]]:
    """What could stand in this node's place, and the kind of each change."""

    def changed(**fields: object) -> ast.AST:
        copy = deepcopy(node)
        vars(copy).update(fields)
        return copy

    match node:
        case ast.BinOp() | ast.AugAssign():
            yield from (("operators", changed(op=op())) for op in OPERATORS if not isinstance(node.op, op))
            if isinstance(node, ast.BinOp):
                yield from (("operators", side) for side in (node.left, node.right))
            if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Mult):
                yield "arguments", changed(left=node.right, right=node.left)
        case ast.UnaryOp():
            yield "operators", node.operand
        case ast.Compare():
            yield from (
                ("bounds", changed(ops=[op()])) for op in COMPARISONS if not isinstance(node.ops[0], op)
            )
        case ast.Constant(int(value) | float(value)):
            yield from (
                ("constants", ast.Constant(other)) for other in {value + 1, value - 1, 0, 2 * value} - {value}
            )
        case ast.Name(id, ast.Load()) if id in names:
            yield from (("arguments", ast.Name(other, ast.Load())) for other in names if other != id)
            yield from (("bounds", ast.BinOp(node, op(), ast.Constant(1))) for op in (ast.Add, ast.Sub))
        case ast.Call():
            for i in range(len(node.args) - 1):
                yield (
                    "arguments",
                    changed(args=[*node.args[:i], node.args[i + 1], node.args[i], *node.args[i + 2 :]]),
                )
            if node.keywords:
                yield "arguments", changed(keywords=[])


class Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self._new if node is self._old else self.generic_visit(node)


def mutants(signature: str, body: str) -> dict[str, str]:
    """The kind of each distinct mutant, by its source."""
    tree = ast.parse(body)
    names = {node.arg for node in ast.walk(ast.parse(f"{signature} ...")) if isinstance(node, ast.arg)}
    names |= {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    found = {}
    for index, node in enumerate(ast.walk(tree)):
        for kind, new in variants(node, sorted(names)):
            copy = deepcopy(tree)
            found[ast.unparse(Replace(list(ast.walk(copy))[index], new).visit(copy))] = kind
    found.pop(ast.unparse(tree), None)
    return found


def try_mutants(marker: Marker, _shared: None, exercise: Exercise) -> list[tuple[str, str, str]]:
    """For each mutant: its kind, its fate, and what to print about it."""
    course = marker.course
    function = read_solution(course, exercise.module).functions[exercise.name]
    original = ast.unparse(ast.parse(function.body)).splitlines()
    plans = [marker.plan(exercise.id), make_plan(course, exercise, HOME_SEED, hidden=False)]
    fates = []
    for body, kind in mutants(function.signature, function.body).items():
        statuses = {result.status for result in marker.judge(with_body(course, exercise, body), plans)}
        change = " ".join(
            [f"{exercise.name}:", *(line.strip() for line in body.splitlines() if line not in original)]
        )
        reason = next((why for pattern, why in EQUIVALENT.items() if re.search(pattern, change)), None)
        fate = (
            "caught"
            if statuses == {"failed"}
            else "equivalent"
            if reason and statuses == {"passed"}
            else "ESCAPED"
        )
        fates.append((kind, fate, f"{change}  ({reason or statuses})"))
    return fates


def main() -> int:
    course = load_course()
    exercises = [exercise for module in MODULES for exercise in course.modules[module]]
    with Pool(course, core_count(), partial(Marker, course, 1, choose_isolation(trust=False))) as pool:
        fates = sorted(fate for fates in pool.map(try_mutants, None, exercises) for fate in fates)
    for _kind, fate, line in fates:
        if fate != "caught":
            print(fate, line)
    print(
        len(fates),
        "mutants:",
        dict(Counter(kind for kind, *_ in fates)),
        dict(Counter(f for _, f, _line in fates)),
    )
    return any(fate == "ESCAPED" for _kind, fate, _line in fates)


if __name__ == "__main__":
    sys.exit(main())
