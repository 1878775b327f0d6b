"""Faults in the course's Python files. Checks and answers are found by name, so a slip would leave them unused."""

import ast
import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.catalogue import Answer
from grader.checks import Check
from grader.course import Course, Exercise
from grader.errors import UserError
from grader.judge.declared import listed
from grader.publish.stubs import read_solution
from grader.solution_file import Definition
from grader.statements import bound_names
from grader.verify.findings import did_you_mean

# Each package that has lists named after exercises, with what those lists hold.
_PACKAGES = {"exercises.checks": Check, "solutions.hidden": Check, "solutions.catalogue": Answer}
_ITEMS = {Check: "checks", Answer: "right(...) and mistake(...)"}


def faults_in_lists(course: Course, exercises: Sequence[Exercise]) -> Iterator[str]:
    """Import the course's code, and look for what nothing uses. `exercises` are those that are to be tried."""
    solutions = [course.secret / f"{module}.py" for module in course.offered_modules]
    lists = [
        path
        for package in _PACKAGES
        for path in sorted(course.root.glob(f"{package.replace('.', '/')}/[!.]*.py"))
    ]
    figures = ["exercises.figures"] if (course.public / "figures.py").exists() else []
    modules = {_module_name(course, path): path for path in (*solutions, *lists)}
    errors = []
    for name in (*(f"exercises.{name}" for name in course.support), *modules, *figures):
        try:
            course.load(name)
        except UserError as error:
            errors.append(f"{error}\n    The file cannot be imported until that line is corrected.")
    if errors:
        yield from errors
        return
    trees = {name: ast.parse(path.read_bytes()) for name, path in modules.items()}
    used = {name for tree in trees.values() for name in _names_read(tree)}
    for name, tree in trees.items():
        yield from _imported_stubs(course, name, tree)
        yield from _named_twice(course, name, tree)
        yield from _unused_lists(course, name, tree, used)
    for module in dict.fromkeys(exercise.module for exercise in exercises):
        try:
            read_solution(course, module)
        except UserError as error:
            yield f"{error} Add what it lacks. If course.toml names it under [points], check the spelling there."
    if figures:
        yield from _figures(course)


def _imported_stubs(course: Course, module: str, tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "exercises":
            stub = f"{node.module}.{node.names[0].name}".split(".")[1]
            if stub in course.offered_modules and module.rpartition(".")[0] == "solutions":
                yield f"{_place(module, node)}: exercises/{stub}.py is only a stub. Import from solutions instead."


def _named_twice(course: Course, module: str, tree: ast.Module) -> Iterator[str]:
    names, seen = _exercise_names(course, module), Counter[str]()
    for node, name in _bindings(tree):
        if name in names and seen[name] and name not in _names_read(node):
            yield f"{_place(module, node)}: this {name} replaces the one above. Rename it, or join the two."
        seen[name] += 1


def _unused_lists(course: Course, module: str, tree: ast.Module, used: set[str]) -> Iterator[str]:
    package, names = module.rpartition(".")[0], _exercise_names(course, module)
    in_use = {id(item) for e in course.offered for other in _PACKAGES for item in listed(course, other, e)}
    values = vars(course.load(module))
    for node, name in _bindings(tree):
        value = values.get(name)
        items = value if isinstance(value, list | tuple) else [value]
        if name in names and package in _PACKAGES:
            kind = _PACKAGES[package]
            # A judge may be named after its exercise, whose checks are then in its @exercise.
            is_judge = isinstance(node, Definition)
            if not (is_judge or (isinstance(value, list) and all(isinstance(item, kind) for item in value))):
                yield f"{_place(module, node)}: make {name} a list of {_ITEMS[kind]}, in square brackets."
        elif any(isinstance(item, Check | Answer) for item in items):
            # In a file that is misnamed, a list's name is an exercise's, and so seems to be used.
            is_misplaced = any(name == e.name for e in course.offered) and not in_use.issuperset(
                map(id, items)
            )
            if name not in used or is_misplaced:
                yield f"{_place(module, node)}: {name} is never used. {_advice(course, module, name)}"


def _advice(course: Course, module: str, name: str) -> str:
    package, _dot, stem = module.rpartition(".")
    if package not in _PACKAGES:
        return "Give it to an @exercise, or remove it."
    if homes := [exercise.module for exercise in course.offered if exercise.name == name]:
        return f"The lists for that exercise belong in {package.replace('.', '/')}/{homes[0]}.py."
    near = did_you_mean(name, _exercise_names(course, module))
    return f"{near}Name it after an exercise of solutions/{stem}.py, or make {name} an exercise by giving it points."


def _figures(course: Course) -> Iterator[str]:
    figures = getattr(course.load("exercises.figures"), "FIGURES", None)
    if not isinstance(figures, dict):
        yield "exercises/figures.py: it needs a dict FIGURES, from each figure's name to the function that draws it."
        return
    names = [course.unique_name(exercise.id) for exercise in course.offered]
    for figure, draw in figures.items():
        for parameter in inspect.signature(draw).parameters:
            if parameter not in names:
                yield (
                    f"exercises/figures.py: the figure {figure} needs {parameter}, which does not name one exercise. "
                    f"{did_you_mean(parameter, names)}Write MODULE__NAME for a name that two modules share."
                )


def _exercise_names(course: Course, module: str) -> list[str]:
    return [exercise.name for exercise in course.offered if exercise.module == module.rpartition(".")[2]]


def _bindings(tree: ast.Module) -> Iterator[tuple[ast.stmt, str]]:
    """Each top-level assignment or definition, with a name that it gives a value."""
    nodes = (
        node
        for node in tree.body
        if isinstance(node, Definition | ast.Assign | ast.AnnAssign | ast.AugAssign)
    )
    return ((node, name) for node in nodes for name in bound_names(node))


def _names_read(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load()) | ast.Attribute(attr=name) | ast.alias(name):
                names.add(name)
            case ast.AugAssign(ast.Name(name)) if node is tree:
                names.add(name)
    return names


def _module_name(course: Course, path: Path) -> str:
    return ".".join(path.relative_to(course.root).with_suffix("").parts).removesuffix(".__init__")


def _place(module: str, node: ast.stmt) -> str:
    return f"{module.replace('.', '/')}.py, line {node.lineno}"
