"""What the course itself wrote: the code that it hands out, which counts for nothing, and its solutions."""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grader.catalogue import right
from grader.course import Course
from grader.errors import UserError
from grader.results import ExerciseResult
from grader.similarity.passages import Mark, Passage, find_passages, mark, size
from grader.similarity.scales import Solutions
from grader.similarity.work import Work
from grader.solution_file import Definition, Solution, parse_solution
from grader.submission import DATA, Source

# Fenced, indented, quoted, or after a label such as "Goal:".
_LESSON_CODE = re.compile(
    r"^[ \t]*```.*\n((?s:.*?))^[ \t]*```|((?:^    .*\n)+)|`([^`\n]+)`|^\w+:  +(.+)", re.MULTILINE
)
_MOST_OTHERS = 60  # helpers and pieces of trial code, of which the longest are kept
_MISTAKE_SIZE = 9


@dataclass(frozen=True)
class Reader:
    """Reduces submissions to passages, without what the stubs and lessons give."""

    course: Course
    vocabulary: Mapping[str, frozenset[str]]  # by module, the exercises' names and what the stub imports
    given: frozenset[Mark] = frozenset()

    @classmethod
    def of(cls, course: Course) -> Self:
        names = frozenset(exercise.name for exercise in course.offered)
        vocabulary, given = {"": names}, set[Mark]()
        for module in course.offered_modules:
            solution = _solution(course, module)
            own = [e.name for e in course.offered if e.module == module and e.name in solution.functions]
            head = solution.preamble(own, secret=own)
            imports = [node for node in ast.parse(head).body if isinstance(node, ast.ImportFrom)]
            vocabulary[module] = names.union(alias.name for node in imports for alias in node.names)
            for text in (head, *_lesson_code(course, module)):
                for _name, passage in find_passages(text, module, (), vocabulary[module], ()):
                    given.update(passage.lines, passage.comments)
        return cls(course, vocabulary, frozenset(given))

    def passages(self, sources: Mapping[str, Source], results: Mapping[str, ExerciseResult]) -> list[Passage]:
        """Of the exercises that were set, and of the helpers and trial code beside them."""
        course, mistakes = self.course, _mistakes(results)
        chosen, names = {exercise.id for exercise in course.exercises}, self.vocabulary[""]
        passed_over = {*course.offered_modules, *course.support} - course.modules.keys()
        answers, others = dict[str, Passage](), dict[object, Passage]()
        for module, source in sources.items():
            if module.startswith(DATA) or module in passed_over:
                continue
            for name, passage in find_passages(source.text, module, names, self.names_in(module), self.given):
                if passage.exercise in chosen:  # The last definition counts, as in Python.
                    answers[passage.exercise] = passage._replace(mistake=mistakes.get(passage.exercise, 0))
                elif name not in names:  # One notebook may be the source of several modules.
                    others.setdefault((passage.wording, *passage.comments), passage)
        longest = sorted(others.values(), key=lambda passage: -size(passage.shape))
        return [*answers.values(), *longest[:_MOST_OTHERS]]

    def names_in(self, module: str) -> frozenset[str]:
        return self.vocabulary.get(module, self.vocabulary[""])

    def solutions(self) -> Solutions:
        """The solutions, with their `@exercise` declarations, and the right alternatives that are listed with them."""
        course = self.course
        sources, plain, alternatives = dict[str, Source](), list[Passage](), list[Passage]()
        for module in course.modules:
            path = f"solutions/{module}.py"
            sources[module] = Source(path, (course.root / path).read_text("utf-8-sig"))
            plain += self.passages({module: sources[module]}, {})
            for name, body in _alternatives(course, module):
                key = f"{module} {len(sources)}"
                text = f"def {name}():\n{textwrap.indent(body, '    ')}"
                sources[key] = Source(f"an alternative listed for solutions/{module}.py", text)
                alternatives += [p._replace(source=key) for p in self.passages({module: sources[key]}, {})]
        return Solutions(sources, Work(plain), Work(plain + alternatives))


def course_files(course: Course) -> list[Path]:
    """The files that a `Reader` and the solutions are made from."""
    return sorted([*course.secret.rglob("*.py"), *course.public.glob("lessons/*/*.md")])


def _solution(course: Course, module: str) -> Solution:
    return parse_solution(course.secret / f"{module}.py")


def _alternatives(course: Course, module: str) -> Iterator[tuple[str, str]]:
    """The right answers that are written out as `right("...")`, each as a function's name and its body."""
    functions = _solution(course, module).functions
    for path in filter(
        Path.exists, (course.secret / folder / f"{module}.py" for folder in ("", "catalogue"))
    ):
        for node in ast.parse(path.read_text("utf-8-sig")).body:
            target = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else ""
            name = node.name if isinstance(node, Definition) else target
            for call in ast.walk(node) if name in functions else ():
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "right":
                    # One that is put together from variables would need the course's libraries.
                    with suppress(ValueError, UserError):
                        yield (
                            name,
                            right(*map(ast.literal_eval, call.args)).apply(functions[name].body),
                        )


def _lesson_code(course: Course, module: str) -> Iterator[str]:
    """The code that a module's lessons and its stub's docstrings show."""
    solution = _solution(course, module)
    lessons = [path.read_text("utf-8-sig") for path in course.public.glob(f"lessons/*/{module}.md")]
    for text in (
        *lessons,
        solution.docstring,
        *(function.docstring for function in solution.functions.values()),
    ):
        for parts in _LESSON_CODE.findall(text + "\n"):
            yield textwrap.dedent("".join(parts))


def _mistakes(results: Mapping[str, ExerciseResult]) -> dict[str, Mark]:
    """By exercise, a mark of the mistake and the wrong values. One that recurs counts where it first shows."""
    first: dict[str, ExerciseResult] = {}
    for result in results.values():
        if result.status == "failed" and result.mistake and not result.fix_first:
            first.setdefault(result.mistake, result)
    return {
        r.id: mark(repr((r.id, r.mistake, r.feedback.comparison, r.feedback.cause)), _MISTAKE_SIZE)
        for r in first.values()
    }
