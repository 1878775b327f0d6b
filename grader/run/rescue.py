"""Other ways to read a student's files, for an exercise that did not pass as Python reads them."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from types import CodeType, ModuleType

import sympy as sp

from grader.cells import CELL_HEADER
from grader.run.job import Reading, StatementId
from grader.run.loader import Rebinding, Workspace
from grader.run.quiet import shows_in_a_loop
from grader.statements import Statement, needed

_MOST_OF_A_KIND = 4


def further_readings(workspace: Workspace, exercise: str) -> list[Reading]:
    """The readings, each one step from the workspace's own, that could change the exercise's result."""
    reading, name = workspace.job.reading, exercise.partition(".")[2]
    loaded = [statement for module in workspace.modules for statement in workspace.statements(module)]
    reached = needed(loaded, [name])
    used = {name}.union(*(statement.mentions for statement in reached))
    readings = [replace(reading, quiet=True)] if any(map(shows_in_a_loop, reached)) else []
    if reading.undo or reading.strict:
        return readings
    if reading.end is None and not reading.lean:
        ends = islice(_test_cells(workspace, name, used), _MOST_OF_A_KIND)
        readings += [replace(reading, end=end) for end in ends]
    readings += [replace(reading, undo=undo) for undo in _undos(workspace, name, reached, used)]
    slow = [id for id, reason in workspace.job.skip.items() if reason.startswith("time")]
    if not reading.patient and (slow := [id for id in slow if _statement(workspace, id) in reached]):
        readings.append(replace(reading, patient=tuple(slow)))
    if any(module != workspace.job.module for module, _index in workspace.failures):
        readings.append(replace(reading, strict=True))
    if not reading.lean and (_ran_trial_code(workspace, loaded) or _annotations_may_fail(workspace, reached)):
        readings.append(replace(reading, lean=True))
    return readings


def _test_cells(workspace: Workspace, name: str, used: set[str]) -> Iterator[int]:
    """The indices of the exercise's test cells in a notebook, where something below can matter."""
    statements, written = workspace.statements(workspace.job.module), False
    for index, statement in enumerate(statements):
        written |= bool({name, "*"} & statement.binds) and not statement.is_stub
        match statement.node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("lesson"), "check"), [ast.Constant(checked)])):
                below = (s for s in statements[index:] if not _is_lesson_cell(s))
                if (
                    checked == name
                    and written
                    and any(not s.is_plain_function or s.binds & used for s in below)
                ):
                    yield index


def _undos(
    workspace: Workspace, exercise_name: str, reached: set[Statement], used: set[str]
) -> list[tuple[tuple[str, int, str], ...]]:
    """Sets of rebindings to undo, the likeliest first. Which of them were accidents cannot be known."""
    relevant = [
        r
        for r in workspace.rebindings
        if r.name in used and r.old is not None and not _is_new_answer(workspace, r)
    ]
    late = [r for r in relevant if _is_later_trial_code(workspace, r, exercise_name, reached)]
    tools = [r for r in relevant if _tool_kind(r.old) not in (None, _tool_kind(r.new))]
    suspects = [r for r in relevant if any(r is other for other in (*late, *tools))]
    loops = [r for r in suspects if isinstance(_statement(workspace, r[:2]).node, ast.For)]
    by_name = ([r for r in suspects if r.name == name] for name in dict.fromkeys(r.name for r in suspects))
    groups = [suspects, loops, tools, late, *by_name]
    undos = dict.fromkeys(tuple((r.module, r.statement, r.name) for r in group) for group in groups if group)
    return list(undos)[:_MOST_OF_A_KIND]


def _is_new_answer(workspace: Workspace, rebinding: Rebinding) -> bool:
    """A function that takes an exercise's name is the answer from then on, right or wrong, except in a loop."""
    is_loop = isinstance(_statement(workspace, rebinding[:2]).node, ast.For)
    is_exercise = f"{rebinding.module}.{rebinding.name}" in workspace.job.exercises
    return is_exercise and callable(rebinding.new) and not is_loop


def _is_later_trial_code(
    workspace: Workspace, rebinding: Rebinding, exercise_name: str, reached: set[Statement]
) -> bool:
    """Whether it stands below a function that reads the name. A helper redefined above the answer is meant."""
    *above, statement = workspace.statements(rebinding.module)[: rebinding.statement + 1]
    if statement.is_stub or any(exercise_name in s.binds and not s.is_stub for s in above):
        return True
    return not statement.is_definition and any(
        s in reached and rebinding.name in s.read_in_calls for s in above
    )


def _statement(workspace: Workspace, id: StatementId) -> Statement:
    return workspace.statements(id[0])[id[1]]


def _tool_kind(value: object) -> str | None:
    """Modules, symbols and functions are tools, which a student seldom replaces with something else on purpose."""
    if isinstance(value, ModuleType):
        return "module"
    if isinstance(value, sp.Symbol | sp.IndexedBase):
        return "symbol"
    return "function" if callable(value) else None


def _ran_trial_code(workspace: Workspace, loaded: list[Statement]) -> bool:
    doubtful = [s for s in loaded if not (s.is_definition or s.error or _is_idle(workspace, s))]
    names = (id.partition(".")[2] for id in workspace.job.own_exercises)
    return bool(doubtful) and not needed(loaded, names).issuperset(doubtful)


def _is_idle(workspace: Workspace, statement: Statement) -> bool:
    """Whether running it can have changed nothing, so that leaving it out is not worth a child."""
    match statement.node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return not CELL_HEADER.match(workspace.job.sources[workspace.job.module].text)
    return statement.is_text or _is_lesson_cell(statement)


def _annotations_may_fail(workspace: Workspace, reached: set[Statement]) -> bool:
    """Whether a statement failed that the exercise needs, or it has annotations that are evaluated in a call."""
    failed = {_statement(workspace, id) for id in workspace.failures}
    return any(s.node and s in failed for s in reached) or any(
        isinstance(node, ast.FunctionDef)
        and node is not s.node
        and (node.returns or any(isinstance(a, ast.arg) and a.annotation for a in ast.walk(node.args)))
        for s in reached
        if s.code and _has_inner_function(s.code)
        for node in _walk(s)
    )


def _has_inner_function(code: CodeType) -> bool:
    """Whether the code defines a function inside a function. This is far quicker than walking its tree."""
    inner = [c for outer in code.co_consts if isinstance(outer, CodeType) for c in outer.co_consts]
    return any(isinstance(c, CodeType) and not c.co_name.startswith("<") for c in inner)


def _is_lesson_cell(statement: Statement) -> bool:
    match statement.node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("lesson")))):
            return True
    return False


def _walk(statement: Statement) -> Iterator[ast.AST]:
    return ast.walk(statement.node) if statement.node else iter(())
