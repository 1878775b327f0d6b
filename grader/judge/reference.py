"""Running an exercise's reference solution and its mistakes, to know what a derived check should expect."""

import __future__

import ast
import io
import math
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from grader.checks import Call, Check
from grader.checks.declaring import Declaration
from grader.checks.derived import Agrees, Crash, Derived, Suspect, Working, accepts
from grader.checks.kinds import Exact
from grader.checks.usual import changed_arguments
from grader.run.limits import limited_memory
from grader.run.probes import LineCounter, Traced, tracing
from grader.run.trace import TooLong, numbers_in
from grader.solution_file import Function

Solver = Callable[..., Any]


def join_to_reference(declaration: Declaration, reference: Solver, source: Function) -> Declaration:
    """The declaration, with a working check in place of each whose judge is `agrees(...)`."""

    def all_mistakes() -> dict[Suspect, Solver]:
        causes = {answer.mistake: answer.cause for answer in reversed(declaration.answers) if answer.cause}
        listed = {
            Suspect(number, answer.mistake, answer.cause or causes[answer.mistake]): _variant(
                reference, source, answer.apply(source.body)
            )
            for number, answer in enumerate(declaration.answers)
            if answer.mistake and answer.mistake in causes
        }
        usual = {
            Suspect(number, one.name, one.cause, one.fields): one.applied_to(reference)
            for number, one in enumerate(changed_arguments(reference))
        }
        return listed | usual

    def late_mistakes() -> dict[Suspect, Solver]:
        """The listed mistakes that no short run shows. Only those are tried on long runs, which are slow and large."""
        return {s: solver for s, solver in short.suspects.items() if s.is_listed and not shows_early(s)}

    def shows_early(suspect: Suspect) -> bool:
        return not all(
            accepts(check.judge.compare, call, short.mistaken(call, suspect), short.expected(call))
            for check in checks
            if isinstance(check, Derived) and not check.long_run
            for call in check.examples
        )

    def joined(check: Check) -> Check:
        if isinstance(check, Exact) and isinstance(check.judge, Agrees):
            return Derived(**vars(check), results=long if check.long_run else short)
        return check

    short, long = (
        ComputedResults(reference, source, all_mistakes),
        ComputedResults(reference, source, late_mistakes),
    )
    checks = [*map(joined, declaration.checks)]
    return replace(declaration, checks=checks, hidden=[*map(joined, declaration.hidden)])


@dataclass
class ComputedResults:
    """Works out each result when it is first needed. A right answer never needs the mistakes'."""

    reference: Solver
    source: Function
    make_mistakes: Callable[[], dict[Suspect, Solver]]
    _expected: WeakKeyDictionary[Call, Any] = field(default_factory=WeakKeyDictionary)
    _mistaken: WeakKeyDictionary[Call, dict[Suspect, Any]] = field(default_factory=WeakKeyDictionary)
    _working: WeakKeyDictionary[Call, Working] = field(default_factory=WeakKeyDictionary)
    _met: set[float] = field(default_factory=set)
    _lines: WeakKeyDictionary[Call, int] = field(default_factory=WeakKeyDictionary)

    @cached_property
    def suspects(self) -> dict[Suspect, Solver]:
        return self.make_mistakes()

    def expected(self, call: Call) -> Any:
        if call not in self._expected:
            self._expected[call] = _quietly(call, self.reference)
        return self._expected[call]

    def mistaken(self, call: Call, suspect: Suspect) -> Any:
        results = self._mistaken.setdefault(call, {})
        if suspect not in results:
            try:
                run = _quietly if suspect.is_listed else self._within_limits
                results[suspect] = run(call, self.suspects[suspect])
            except (Exception, TooLong):
                results[suspect] = Crash()
        return results[suspect]

    def _within_limits(self, call: Call, solver: Solver) -> Any:
        """No author has tried the usual mistakes, and with a tolerance of 0, say, the reference may never end."""
        with limited_memory(), tracing(LineCounter(self._max_lines(call))):
            return _quietly(call, solver)

    def _max_lines(self, call: Call) -> int:
        """After how many lines a run of the reference, with this call's inputs changed, is taken to be endless."""
        if call not in self._lines:
            with tracing(counter := LineCounter()):
                _quietly(call, self.reference)
            self._lines[call] = counter.lines
        return 4 * self._lines[call] + 1000

    def working(self, call: Call) -> Working:
        """The working only adds to feedback, so an error here must not stop grading. `grader verify` shows it."""
        if call not in self._working:
            self._working[call] = Working()
            with suppress(Exception):
                self._working[call] = self.follow(call)
        return self._working[call]

    def follow(self, call: Call) -> Working:
        """Trace the reference on this call. A run that is too long to follow has an empty working."""
        with suppress(TooLong):
            traced = Traced.of(call, with_shifts=False, max_lines=self._max_lines(call))
            if trace := _quietly(traced, self.reference):
                self._met.clear()
                _quietly(call, self._noting_reference)
                numbers = sorted(filter(math.isfinite, self._met))
                return Working([one._replace(line=0) for one in trace.inputs], numbers)
        return Working()

    @cached_property
    def _noting_reference(self) -> Solver:
        """The reference, made to add each number that it works out to `_met`."""

        def note(value: Any) -> Any:
            self._met.update(numbers_in(value))
            return value

        return _variant(self.reference, self.source, _noting(self.source.body), _note=note)


def _noting(body: str) -> str:
    """The code with each operation and call passed through `_note`."""

    class Noter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            node = self.generic_visit(node)
            return ast.Call(ast.Name("_note"), [node], []) if isinstance(node, ast.BinOp | ast.Call) else node

    return ast.unparse(Noter().visit(ast.parse(body)))


def _quietly(call: Call, solver: Solver) -> Any:
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return call.result_of(solver)


def _variant(reference: Solver, source: Function, body: str, **names: object) -> Solver:
    """The reference with another body, among a copy of its module's names."""
    namespace = dict(vars(sys.modules[reference.__module__]), **names)
    name, flags = f"<a mistake of {reference.__name__}>", __future__.annotations.compiler_flag
    exec(compile(source.source(body), name, "exec", flags), namespace)
    variant: Solver = namespace[reference.__name__]
    return variant
