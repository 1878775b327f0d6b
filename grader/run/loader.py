"""Loading a student's files, so that one bad statement costs only what depends on it."""

import ast
import builtins
import linecache
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from itertools import takewhile
from types import FunctionType, ModuleType
from typing import Any

from grader.run.overwritten import Meanings
from grader.statements import Statement, names_in, needed, source_lines, split
from grader.submission import Source

PACKAGE = "exercises"


class NotAllowed(ModuleNotFoundError):
    """An import of something outside the course's libraries."""


@dataclass(frozen=True)
class Job:
    """One student's code, and what may be asked of it."""

    sources: Mapping[str, Source]
    exercises: Sequence[str]  # ids
    libraries: Sequence[str]
    support: Sequence[str]
    skip: Collection[tuple[str, int]] = ()  # statements, by file and line, that hung or crashed before


class Workspace:
    """A student's modules, importable as `exercises.mean`, `.mean` and `mean`."""

    def __init__(
        self,
        job: Job,
        announce: Callable[[str, int], None] = lambda path, line: None,
        print: Callable[..., None] = print,
    ) -> None:
        """`announce` hears of each statement that might not end, before it runs."""
        self._job, self._announce = job, announce
        self._builtins = {**vars(builtins), "__import__": self._import, "print": print}
        self._packages = {name[:end] for name in job.sources for end, c in enumerate(name) if c == "."}
        self._sources = {**{name: Source(name, "") for name in self._packages}, **job.sources}
        self._statements = {name: split(source.text, source.path) for name, source in self._sources.items()}
        everything = [statement for statements in self._statements.values() for statement in statements]
        self._names = {id.partition(".")[2] for id in job.exercises}
        self._needed = needed(everything, self._names)
        self.modules: dict[str, ModuleType] = {}
        self._failures: dict[tuple[str, str], BaseException] = {}
        for name in job.sources:
            self._load(name)

    def function(self, exercise: str) -> Any:
        module, _, name = exercise.partition(".")
        return vars(self.modules[module]).get(name) if module in self.modules else None

    def explain(self, module: str, name: str) -> BaseException | None:
        """The error that left a name without a value."""
        return self._failures.get((module, name))

    def describe(self, exercise: str) -> list[Any]:
        """[whether it is started, its line, the exercises that it calls, a stray syntax error below it]."""
        module, _, name = exercise.partition(".")
        statements = self._statements.get(module, [])
        binders = [s for s in statements if name in s.binds]
        written = [s for s in binders if not s.is_stub]
        # Trial code may reuse the name, but the function's line is that of its definition.
        defined = [s for s in written if s.is_broken_function or isinstance(s.node, ast.FunctionDef)]
        last = next(reversed(defined or written or binders), None)
        below = statements[statements.index(last) + 1 :] if last else statements
        # A line that has lost its indentation ends the function early, or leaves it looking untouched.
        nearby = takewhile(lambda s: not (last and s.is_definition), below)
        stray = next((s.error.lineno for s in nearby if s.error and not s.binds), 0)
        started = bool(written) or (not binders and self.function(exercise) is not None)
        return [started, last.line if last else 0, self._exercises_called(exercise), stray]

    def _load(self, name: str) -> None:
        parent, _, last = f"{PACKAGE}.{name}".rpartition(".")
        if parent != PACKAGE:
            self._load(name.rpartition(".")[0])
        if name in self.modules:
            return
        source = self._sources[name]
        spec = ModuleSpec(f"{parent}.{last}", None, is_package=name in self._packages)
        module = self.modules[name] = module_from_spec(spec)
        vars(module).update(__file__=source.path, __builtins__=self._builtins)
        sys.modules[module.__name__] = module
        setattr(sys.modules[parent], last, module)
        if name not in sys.stdlib_module_names:
            sys.modules.setdefault(name, module)
        linecache.cache[source.path] = (
            0,
            None,
            [f"{line}\n" for line in source_lines(source.text)],
            source.path,
        )

        statements = [s for s in self._statements[name] if s in self._needed]
        written = {bound for s in statements if not s.is_stub for bound in s.binds}
        waiting = [s for s in statements if not (s.is_stub and s.binds & written)]
        # A notebook's cells may be out of order, so what lacked a name gets another turn.
        meanings = Meanings(self._needed, self._names, self._builtins)
        while waiting:
            early = []
            for statement in waiting:
                if isinstance(self._execute(name, statement), NameError):
                    early.append(statement)
                meanings.note(statement, vars(module))
            waiting = early if len(early) < len(waiting) else []
        meanings.restore(vars(module))

    def _execute(self, module: str, statement: Statement) -> BaseException | None:
        namespace = vars(self.modules[module])
        path = self._sources[module].path
        try:
            if statement.code is None or (path, statement.line) in self._job.skip:
                # Raised from the student's own line, so that feedback points there.
                line = statement.error.lineno or 1 if statement.error else statement.line
                reason = statement.error or TimeoutError("this statement hung or crashed")
                exec(compile("\n" * (line - 1) + "raise reason", path, "exec"), namespace, {"reason": reason})
            else:
                if _might_not_end(statement):
                    self._announce(path, statement.line)
                exec(statement.code, namespace)
        except MemoryError:
            raise
        except BaseException as error:
            for name in statement.binds:
                self._failures[module, name] = error
                if name not in namespace and (statement.is_broken_function or name in self._names):
                    namespace[name] = _raiser(error)
            return error
        return None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level:
            package = (globals or {}).get("__package__") or PACKAGE
            target = f"{package.rsplit('.', level - 1)[0]}.{name}".rstrip(".")
        elif top == PACKAGE:
            target = name
        elif top in self._sources or top in self._job.support:
            target = f"{PACKAGE}.{name}"
        elif top in sys.stdlib_module_names or top in self._job.libraries:
            return __import__(name, globals, locals, fromlist)
        else:
            raise NotAllowed(f"No module named {top!r}", name=top)
        inner = target.partition(".")[2]
        if inner in self._sources:
            self._load(inner)
        elif inner and inner not in self._job.support:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for wanted in (f"{inner}.{item}".lstrip(".") for item in fromlist or ()):
            if wanted in self._sources:
                self._load(wanted)
        return sys.modules[target if fromlist else PACKAGE if top == PACKAGE else f"{PACKAGE}.{top}"]

    def _exercises_called(self, exercise: str) -> list[str]:
        seen: list[FunctionType] = []
        own = [vars(module) for module in self.modules.values()]

        def visit(value: object) -> None:
            if isinstance(value, FunctionType) and value not in seen:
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
        return [id for called in seen[1:] for id in self._job.exercises if self.function(id) is called]


def _might_not_end(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.FunctionDef):
        return bool(node.decorator_list or node.args.defaults or node.args.kw_defaults)
    return not isinstance(node, ast.Import | ast.ImportFrom)


def _raiser(error: BaseException) -> Callable[..., None]:
    """What stands in for a function that could not be defined."""
    traceback = error.__traceback__

    def broken(*args: object, **kwargs: object) -> None:
        raise error.with_traceback(traceback)

    return broken
