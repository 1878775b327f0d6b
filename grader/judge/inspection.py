"""What the text of a failed function shows without running it: a value that is lost, or where it draws or calls."""

import ast
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from grader.feedback import Departure, Location
from grader.i18n import _
from grader.judge.history import locate_line
from grader.statements import STARTS_STATEMENT, UNPARSABLE, source_lines
from grader.submission import Source

# NumPy's functions that are often taken to change their argument, each with the number of its inputs.
_GIVE_A_NEW_ARRAY = {"append": 2, "clip": 3, "maximum": 2, "minimum": 2, "where": 3}


class Inspection:
    """The definition that begins at this line. If there is none, nothing is found."""

    def __init__(self, source: Source, line: int) -> None:
        self._source, self._function = source, _definition_at(source.text, line)
        self._nodes = [*ast.walk(self._function)] if self._function else []

    def with_lost_value(self, found: Departure | None, exercises: Collection[str]) -> Departure | None:
        """What was found, with a value that the function works out in vain. It may call these exercises."""
        for node in self._nodes:
            if isinstance(node, ast.Expr) and _only_gives_a_value(node.value, exercises):
                return replace(
                    Departure(found.yours, found.expected, found.used, found.needed)
                    if found
                    else Departure(),
                    location=locate_line(self._source, node.lineno),
                    remark=_("The value that this line works out is neither stored nor returned."),
                )
        if found and found.yours and not found.remark and self._has_floor_division(found.location):
            return replace(found, remark=_("// rounds down to a whole number."))
        for variable in self._unused_variables():
            if location := locate_line(self._source, variable.lineno):
                return replace(found or Departure(), unused=f"{variable.id} ({location.line_name})")
        return found

    def printing(self) -> Departure | None:
        """The last line, if it prints what a function that returns nothing has worked out."""
        match self._function:
            case ast.FunctionDef(body=[*_earlier, ast.Expr(ast.Call(ast.Name("print"))) as last]):
                remark = _("print only shows a value. To hand it back, return it.")
                return Departure(location=locate_line(self._source, last.lineno), remark=remark)
        return None

    def drawing(self, generator: str) -> Departure | None:
        """The line that uses the argument with this name, if there is just one."""
        return self._only_use(generator, _("This is the only line that uses {name}.", name=generator))

    def calling(self, source: Source, line: int) -> Departure | None:
        """The line that calls the other function in which an error arose, if there is just one."""
        other = _definition_at(source.text, line)
        if other is None or (self._function and other.name == self._function.name):
            return None
        return self._only_use(
            other.name, _("This line uses {name}, and the error arose there.", name=other.name)
        )

    def _only_use(self, name: str, remark: str) -> Departure | None:
        lines = {node.lineno for node in self._nodes if isinstance(node, ast.Name) and node.id == name}
        location = locate_line(self._source, lines.pop()) if len(lines) == 1 else None
        return Departure(location=location, remark=remark) if location else None

    def _has_floor_division(self, line: Location | None) -> bool:
        divisions = (n for n in self._nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.FloorDiv))
        return any(line == locate_line(self._source, division.lineno) for division in divisions)

    def _unused_variables(self) -> Iterator[ast.Name]:
        """Only in a function: what a class or a global variable holds may be read elsewhere."""
        if not isinstance(self._function, ast.FunctionDef):
            return
        read = {n.id for n in self._nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        for node in self._nodes:
            match node:
                case ast.Global(names):
                    read.update(names)
                case ast.AugAssign(ast.Name(name)):
                    read.add(name)
        for node in self._nodes:
            match node:
                case ast.Assign([ast.Name(name) as variable]) if name not in read and name[0] != "_":
                    yield variable


def _only_gives_a_value(expression: ast.expr, exercises: Collection[str]) -> bool:
    match expression:
        case ast.Call(ast.Name(name)):
            return name in exercises
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy"), name), arguments, keywords):
            return len(arguments) == _GIVE_A_NEW_ARRAY.get(name) and all(k.arg != "out" for k in keywords)
    return isinstance(expression, ast.BinOp | ast.Compare)


def _definition_at(text: str, line: int) -> ast.FunctionDef | ast.ClassDef | None:
    """The top-level definition that holds this line. To save time, the rest of the file is not parsed."""
    lines = source_lines(text)
    starts = [at for at, code in enumerate(lines) if STARTS_STATEMENT.match(code)]
    first = max((at for at in starts if at < line), default=0)
    end = min((at for at in starts if at >= line), default=len(lines))
    with suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
        match ast.parse("\n" * first + "\n".join(lines[first:end])).body:
            case [ast.FunctionDef() | ast.ClassDef() as definition]:
                return definition
    return None
