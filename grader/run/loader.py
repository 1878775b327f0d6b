"""Loading a student's module as Python would, except that a statement which fails is passed over."""

import ast
import builtins
import importlib
import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from grader.cells import CELL_HEADER
from grader.run.importer import PACKAGE, Importer
from grader.run.job import Job, StatementId
from grader.run.quiet import quietened
from grader.run.watchers import WATCHERS
from grader.solution_file import as_answers
from grader.statements import Statement, names_in, needed, source_lines, split

_MISSING = object()


class LeftOut(Exception):
    """A statement was not run, because it stopped an earlier child. The argument says how."""


class Rebinding(NamedTuple):
    """A top-level statement gave a new value to a name that had one, or deleted it."""

    module: str
    statement: int
    name: str
    old: object
    new: object


class Workspace:
    """One module of a student's, and the others that it imports."""

    def __init__(
        self, job: Job, folder: Path, announce: Callable[[StatementId | None], None] = lambda running: None
    ) -> None:
        """`announce` hears of each statement that might not end, and hears None when none is running."""
        self.job, self._announce = job, announce
        self.importer = Importer(job.sources, job.support, folder, self._execute_module)
        self.modules: dict[str, ModuleType] = {}
        self.rebindings: list[Rebinding] = []
        self.failures: dict[StatementId, BaseException] = {}
        self._statements: dict[str, list[Statement]] = {}
        self._stubs_run: set[Statement] = set()
        self._running: StatementId | None = None
        self._root: object = None

    def load(self) -> None:
        for watcher in WATCHERS:
            watcher.forget()
        self._root = importlib.import_module(f"{PACKAGE}.{self.job.module}")

    def function(self, exercise: str) -> Any:
        module, _, name = exercise.partition(".")
        try:
            return getattr(self._root if module == self.job.module else self.modules[module], name)
        except Exception:  # A module's own __getattr__ may raise anything.
            return None

    def statements(self, module: str) -> list[Statement]:
        if module not in self._statements:
            path = self.importer.paths[module]
            text = self.job.sources[module].text if module in self.job.sources else ""
            linecache.cache[path] = (0, None, [f"{line}\n" for line in source_lines(text)], path)
            statements = split(as_answers(text), path, lazy_annotations=self.job.reading.lean)
            if self.job.reading.quiet:
                statements = list(map(quietened, statements))
            self._statements[module] = statements[
                : self.job.reading.end if module == self.job.module else None
            ]
        return self._statements[module]

    @cached_property
    def trial_code(self) -> set[Statement]:
        """The statements that define no function and that no exercise of the module seems to depend on."""
        everything = [statement for module in self.importer.paths for statement in self.statements(module)]
        kept = needed(everything, [id.partition(".")[2] for id in self.job.own_exercises])
        return {s for s in everything if not (s in kept or s.is_definition or s.is_broken_function)}

    def explain(self, module: str, name: str) -> BaseException | None:
        """The error that left a name without a value."""
        failed = [(index, error) for (where, index), error in self.failures.items() if where == module]
        for bound in (name, "*"):
            for index, error in reversed(failed):
                if bound in self.statements(module)[index].binds:
                    return error
        return None

    def describe(self, exercise: str) -> list[Any]:
        """[whether it is started, its line, the exercises that it calls, a stray syntax error below it]."""
        module, _, name = exercise.partition(".")
        statements, function = self.statements(module), self.function(exercise)
        binders = [s for s in statements if name in s.binds]
        written = [s for s in binders if not s.is_stub]
        # Trial code may reuse the name, but the function's line is that of its definition.
        defined = [
            s for s in written if s.is_broken_function or isinstance(s.node, ast.FunctionDef | ast.ClassDef)
        ]
        last = next(reversed(defined or written or binders), None)
        below = statements[statements.index(last) + 1 :] if last else statements
        # A line that has lost its indentation ends the function early, or leaves it looking untouched.
        nearby = takewhile(lambda s: not (last and s.is_definition), below)
        errors = (s.error for s in nearby if s.error and not s.is_broken_function)
        stray = next((error.lineno for error in errors if last or name in (error.text or "")), 0)
        if last and last.error and len(defined) > 1:
            stray = last.error.lineno  # An earlier definition stands in for this one.
        # A statement can define a name without spelling it, as `import *` and `globals()` do.
        replaced = any(r.module == module and r.name == name for r in self.rebindings)
        is_stub = any(s in self._stubs_run for s in binders) and not replaced
        started = bool(written) or (function is not None and not is_stub)
        return [started, last.line if last else 0, self._exercises_called(exercise), stray]

    def _execute_module(self, name: str, module: ModuleType) -> None:
        self.modules[name] = module
        importing, namespace = self._running, vars(module)
        waiting = [index for index, s in enumerate(self.statements(name)) if self._is_run(s, index)]
        try:
            # A notebook's cells may be out of order, so what lacked a name gets another turn.
            while waiting:
                early = [i for i in waiting if isinstance(self._execute(name, i, namespace), NameError)]
                waiting = early if len(early) < len(waiting) else []
        finally:
            self._running = importing
            # Running out of memory ends the child, and the blame must stay on the statement that did it.
            if not isinstance(sys.exception(), MemoryError):
                self._announce(importing)
        for rebinding in reversed(self.rebindings):
            if rebinding.module == name and rebinding[:3] in self.job.reading.undo:
                namespace[rebinding.name] = rebinding.old

    def _is_run(self, statement: Statement, index: int) -> bool:
        if index and statement.is_text:
            return False  # Compiled alone, it would become the module's docstring.
        return not (self.job.reading.lean and statement in self.trial_code)

    def _execute(self, module: str, index: int, namespace: dict[str, Any]) -> BaseException | None:
        """Run one statement, and give the error that it raised."""
        statement, before = self.statements(module)[index], dict(namespace)
        answers = {name for name in statement.binds if f"{module}.{name}" in self.job.exercises}
        if statement.is_stub and answers & before.keys():
            return None  # The answer was written above its stub.
        if statement.is_stub:
            self._stubs_run.add(statement)
        self._running = (module, index)
        self.failures.pop((module, index), None)
        try:
            if statement.code is None or (module, index) in self.job.skip:
                # Raised from the student's own line, so that feedback points there.
                line = statement.error.lineno or 1 if statement.error else statement.line
                reason = statement.error or LeftOut(self.job.skip[module, index])
                code = compile("\n" * (line - 1) + "raise reason", self.importer.paths[module], "exec")
                exec(code, namespace, {"reason": reason})
            else:
                if not (statement.is_plain_function or self._imports_only_what_is_loaded(statement)):
                    self._announce(self._running)
                with self._as_main(module, statement, namespace), self._watched(statement, namespace):
                    exec(statement.code, namespace)
        except MemoryError:
            raise
        except BaseException as error:
            if self.job.reading.strict and module != self.job.module:
                raise
            self.failures[module, index] = error
            for name in statement.binds if statement.is_broken_function else answers:
                namespace.setdefault(name, _raiser(error))
        self._note_rebindings(module, index, before, namespace)
        return self.failures.get((module, index))

    @contextmanager
    def _watched(self, statement: Statement, namespace: dict[str, Any]) -> Iterator[None]:
        """Let the watchers see the statement, if it could work out a part of an answer."""
        is_inert = statement.is_plain_function or isinstance(statement.node, ast.Import | ast.ImportFrom)
        with ExitStack() as stack:
            for watcher in () if is_inert else WATCHERS:
                if watcher.cares_for(namespace) and statement not in self.trial_code:
                    stack.enter_context(watcher)
            yield

    def _imports_only_what_is_loaded(self, statement: Statement) -> bool:
        """Whether it is an import that runs no file. From a package, it could name a file of the student's."""
        match statement.node:
            case ast.Import([ast.alias(name)]) | ast.ImportFrom(str(name), level=0) if name in sys.modules:
                return name != PACKAGE and name.removeprefix(f"{PACKAGE}.") not in self.importer.paths
        return False

    @contextmanager
    def _as_main(self, module: str, statement: Statement, namespace: dict[str, Any]) -> Iterator[None]:
        """Make `if __name__ == "__main__"` true while a notebook's statement runs, as it is in a kernel."""
        asks = isinstance(statement.node, ast.If) and "__name__" in statement.mentions
        if not (asks and module == self.job.module and CELL_HEADER.match(self.job.sources[module].text)):
            yield
            return
        name, namespace["__name__"] = namespace["__name__"], "__main__"
        try:
            yield
        finally:
            namespace["__name__"] = name

    def _note_rebindings(
        self, module: str, index: int, before: dict[str, Any], after: dict[str, Any]
    ) -> None:
        shadowed = {
            name: vars(builtins)[name] for name in (after.keys() - before.keys()) & vars(builtins).keys()
        }
        for name, old in (*before.items(), *sorted(shadowed.items())):
            if (new := after.get(name, _MISSING)) is not old:
                self.rebindings.append(Rebinding(module, index, name, old, new))

    def _exercises_called(self, exercise: str) -> list[str]:
        seen: list[FunctionType | type] = []
        own = [vars(module) for module in self.modules.values()]

        def visit(value: object) -> None:
            if isinstance(value, type) and value not in seen:
                seen.append(value)
                is_own = any(value.__module__ == namespace.get("__name__") for namespace in own)
                for member in (*value.__bases__, *vars(value).values()) if is_own else ():
                    visit(member)
            elif isinstance(value, FunctionType) and value not in seen:
                seen.append(value)
                if any(value.__globals__ is namespace for namespace in own):
                    names = sorted(names_in(value.__code__))
                    used = [value.__globals__.get(name) for name in names]
                    modules = [
                        vars(m) for m in used if isinstance(m, ModuleType) and m in self.modules.values()
                    ]
                    for found in (*used, *(module.get(name) for module in modules for name in names)):
                        visit(found)

        visit(self.function(exercise))
        loaded = [id for id in self.job.exercises if id.partition(".")[0] in self.modules] if seen[1:] else []
        answers = {id: self.function(id) for id in loaded}
        return [id for called in seen[1:] for id, answer in answers.items() if answer is called]


def _raiser(error: BaseException) -> Callable[..., None]:
    """What stands in for a function that could not be defined."""
    traceback = error.__traceback__

    def broken(*args: object, **kwargs: object) -> None:
        raise error.with_traceback(traceback)

    return broken
