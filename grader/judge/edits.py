"""Small edits of a function's text, of the kinds that mend a slip. They are made without knowing the solution."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
_ONE = ast.Constant(1)
_CONFUSED = [("sum", "mean"), ("min", "max"), ("minimum", "maximum"), ("asarray", "array"), ("int", "float")]


class Edit(NamedTuple):
    rarity: int  # edits of lower rarity are fewer, and likelier to be what is needed
    line: int
    holder: ast.AST
    field: str
    value: Any  # for that field of the holder

    @contextmanager
    def applied(self) -> Iterator[None]:
        before = getattr(self.holder, self.field)
        setattr(self.holder, self.field, self.value)
        try:
            yield
        finally:
            setattr(self.holder, self.field, before)


def small_edits(function: ast.FunctionDef) -> Iterator[Edit]:
    """Each changes one expression, or drops or moves one statement."""
    nodes = [function, *(node for statement in function.body for node in ast.walk(statement))]
    assigned = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    names = list(dict.fromkeys([*(argument.arg for argument in function.args.args), *assigned]))
    for holder in nodes:
        for field, value in ast.iter_fields(holder):
            if holder is function and field != "body":
                continue
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                yield from (Edit(0, line, holder, field, block) for line, block in _other_blocks(value))
                continue
            for index, child in enumerate(value if isinstance(value, list) else [value]):
                if not isinstance(child, ast.expr) or isinstance(getattr(child, "ctx", None), ast.Store):
                    continue
                for rarity, new in _other_expressions(child, names, is_called=field == "func"):
                    changed = [*value[:index], new, *value[index + 1 :]] if isinstance(value, list) else new
                    yield Edit(rarity, child.lineno, holder, field, changed)


def _other_blocks(block: list[ast.stmt]) -> Iterator[tuple[int, list[ast.stmt]]]:
    for index, statement in enumerate(block):
        before, after, line = block[:index], block[index + 1 :], statement.lineno
        yield line, [*before, ast.Pass(), *after]
        if after:
            yield line, [*before, after[0], statement, *after[1:]]
        for place, loop in enumerate(after):
            if isinstance(loop, ast.For | ast.While):
                inside = _with(loop, body=[statement, *loop.body])
                yield line, [*before, *after[:place], inside, *after[place + 1 :]]
        match statement:
            case ast.AugAssign(target, operator, value):
                for kind in _ARITHMETIC:
                    yield line, [*before, _with(statement, op=kind()), *after]
                assignment = ast.Assign([target], ast.BinOp(target, operator, value), lineno=line)
                yield line, [*before, assignment, *after]
            case ast.Expr(ast.Call(ast.Name("print"), [value])) | ast.Expr(value) if not after:
                yield line, [*before, ast.Return(value)]
            case ast.Expr(ast.Call(args=[ast.Name() as first, *_]) as call):
                yield line, [*before, ast.Assign([first], call, lineno=line), *after]
            case ast.Assign([ast.Name() as total], value):
                yield line, [*before, _with(statement, value=ast.BinOp(total, ast.Add(), value)), *after]
            case ast.For(body=body) | ast.While(body=body):
                yield body[-1].lineno, [*before, _with(statement, body=body[:-1]), body[-1], *after]
                if after:
                    yield after[0].lineno, [*before, _with(statement, body=[*body, after[0]]), *after[1:]]


def _other_expressions(
    node: ast.expr, names: list[str], *, is_called: bool
) -> Iterator[tuple[int, ast.expr]]:
    for new in _rewritten(node):
        yield 0, new
    if isinstance(node, ast.List) and not node.elts:
        yield from ((1, ast.List([ast.Name(name)])) for name in names)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return
    if not (isinstance(node, ast.Name) and node.id not in names):
        yield from ((1, ast.Name(name)) for name in names)
        if not is_called:
            yield from ((1, ast.BinOp(node, kind(), _ONE)) for kind in (ast.Add, ast.Sub))
            yield from ((1, new) for new in (ast.UnaryOp(ast.USub(), node), ast.BinOp(_ONE, ast.Sub(), node)))
            yield from ((2, ast.Call(ast.Name("len"), [ast.Name(name)], [])) for name in names)
            yield 2, ast.Call(ast.Attribute(node, "copy"), [], [])
            yield from ((2, ast.Call(ast.Name(name), [node], [])) for name in ("float", "abs"))
            yield from (
                (2, ast.BinOp(node, kind(), ast.Constant(n))) for kind, n in [(ast.Div, 2), (ast.Pow, 0.5)]
            )
            for name in names:
                yield from ((3, ast.BinOp(node, kind(), ast.Name(name))) for kind in _ARITHMETIC)


def _rewritten(node: ast.expr) -> Iterator[ast.expr]:
    """The expression with one of its own parts changed, dropped or moved."""
    match node:
        case ast.BinOp(left, operator, right):
            yield from (left, right, ast.BinOp(right, operator, left))
            yield from (ast.BinOp(left, kind(), right) for kind in (*_ARITHMETIC, ast.Pow))
            if isinstance(left, ast.BinOp):
                yield ast.BinOp(left.left, left.op, ast.BinOp(left.right, operator, right))
                # The brackets that a - b*c - d lacks, to be a - b*(c - d).
                if isinstance(term := left.right, ast.BinOp):
                    yield _with(left, right=_with(term, right=ast.BinOp(term.right, operator, right)))
            if isinstance(right, ast.BinOp):
                yield ast.BinOp(ast.BinOp(left, operator, right.left), right.op, right.right)
        case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
            yield inner
        case ast.Compare(ops=[_]):
            yield from (_with(node, ops=[kind()]) for kind in _COMPARISONS)
        case ast.IfExp(test, body, otherwise):
            yield from (body, otherwise, ast.IfExp(test, otherwise, body))
        case ast.Constant(int(number) | float(number)):
            yield from map(ast.Constant, dict.fromkeys([number + 1, number - 1, 0, 1, -1, float(number)]))
        case ast.Name(name) | ast.Attribute(attr=name):
            field = "id" if isinstance(node, ast.Name) else "attr"
            yield from (_with(node, **{field: pair[pair[0] == name]}) for pair in _CONFUSED if name in pair)
        case ast.Call(function, arguments, keywords):
            yield from arguments
            if isinstance(function, ast.Attribute):
                yield function.value
            for i in range(len(arguments)):
                yield _with(node, args=[*arguments[:i], *arguments[i + 1 :]])
                yield _with(node, args=[*arguments[:i], *arguments[i : i + 2][::-1], *arguments[i + 2 :]])
            yield from (_with(node, keywords=[k for k in keywords if k is not gone]) for gone in keywords)
            yield from (_with(node, args=more) for more in ([*arguments, _ONE], [_ONE, *arguments]))
            for keyword, value in (
                ("axis", ast.Constant(0)),
                ("axis", ast.Constant(1)),
                ("dtype", ast.Name("float")),
            ):
                yield _with(node, keywords=[*keywords, ast.keyword(keyword, value)])


def _with(node: Any, **fields: object) -> Any:
    other = copy(node)
    vars(other).update(fields)
    return other
