"""A made-up class, whose answers come from answers/ and not from the course's own catalogue.

python -m benchmarks.classes FOLDER [--students 200] [--seed 1]
"""

import argparse
import json
import random
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.course import Course, load_course
from grader.publish.stubs import read_solution, stub_head
from grader.solution_file import STUB_BODY
from grader.toml_file import read_toml

ANSWERS = Path(__file__).with_name("answers")


@dataclass(frozen=True)
class Work:
    """What one student hands in."""

    modules: dict[str, list[str]]  # each one's parts: the imports, a function an exercise, and a demo or ""
    in_notebooks: bool = False


class Student:
    """One student's skill and habits, and the code that comes of them."""

    def __init__(self, dice: random.Random, habits: dict[str, Any]) -> None:
        self.dice = dice
        self.skill = dice.betavariate(6, 2)
        self.does_optional = dice.random() < 0.2
        self.writes_demos = dice.random() < 0.5
        self.guards_demos = dice.random() < 0.4
        self.uses_notebooks = dice.random() < 0.2
        self.comment_rate = dice.uniform(0.05, 0.5)
        self.names = {name: dice.choice(choices) for name, choices in habits["names"].items()}
        self.comments = {line: dice.sample(choices, 2) for line, choices in habits["comments"].items()}

    def answer(self, bodies: dict[str, list[str]], not_right: list[str]) -> tuple[str, bool]:
        """A body, and whether it is right. It calls none of the functions that are not right."""
        is_right = self.dice.random() < self.skill
        usable = _not_calling(not_right, bodies["right" if is_right else "wrong"])
        if not usable or (not is_right and self.dice.random() < 0.3):
            return STUB_BODY, False
        lines = self._renamed(self._with_digits(self.dice.choice(usable))).splitlines()
        return "\n".join(map(self._commented, lines)), is_right

    def demo(self, demos: list[str], not_right: list[str]) -> str:
        """Code that tries out some of the right functions, or nothing."""
        usable = _not_calling(not_right, demos)
        if not (usable and self.writes_demos and self.dice.random() < 0.7):
            return ""
        code = self._with_digits("\n".join(self.dice.sample(usable, self.dice.randint(1, len(usable)))))
        return f'if __name__ == "__main__":\n{textwrap.indent(code, "    ")}' if self.guards_demos else code

    def _with_digits(self, text: str) -> str:
        return re.sub(r"\$N", lambda _: str(self.dice.randint(2, 9)), text)

    def _renamed(self, body: str) -> str:
        assigned = " ".join(re.findall(r"^ *(\w+) = ", body, re.M) + re.findall(r"\bfor (.+?) in ", body))
        names = {name: self.names.get(name, name) for name in re.findall(r"\w+", assigned)}
        return re.sub(r"(?<![.\w])\w+", lambda word: names.get(word[0], word[0]), body)

    def _commented(self, line: str) -> str:
        for pattern, comments in self.comments.items():
            if re.search(pattern, line) and self.dice.random() < self.comment_rate:
                return f"{line}  # {self.dice.choice(comments)}"
        return line


def _not_calling(functions: list[str], texts: list[str]) -> list[str]:
    return [text for text in texts if set(re.findall(r"\w+", text)).isdisjoint(functions)]


def make_class(course: Course, size: int, seed: int = 1) -> Iterator[tuple[str, Work]]:
    """About 75% of the answers with points are right, 17% wrong and 8% unfinished.

    None loops, which would favour us. None imports another module, which the peers' single notebook cannot do.
    """
    dice, habits = random.Random(seed), read_toml(ANSWERS / "habits.toml")
    pools = {module: read_toml(ANSWERS / f"{module}.toml") for module in course.modules}
    heads = {module: stub_head(course, module) for module in course.modules}
    functions = {module: read_solution(course, module).functions for module in course.modules}
    for number in range(size):
        student, modules = Student(dice, habits), {}
        for module, exercises in course.modules.items():
            is_attempted = student.does_optional or any(exercise.points for exercise in exercises)
            parts = [f"# Example student {number}\n" * is_attempted + f"{heads[module]}\n"]
            not_right: list[str] = []
            for name in (exercise.name for exercise in exercises):
                body, is_right = (
                    student.answer(pools[module][name], not_right) if is_attempted else (STUB_BODY, False)
                )
                parts.append(functions[module][name].source(body))
                if not is_right:
                    not_right.append(name)
            modules[module] = [*parts, student.demo(pools[module]["demos"], not_right)]
        yield f"example-{number:04}", Work(modules, student.uses_notebooks)


def code_cell(source: str, id: str, **metadata: object) -> dict[str, Any]:
    return {
        "cell_type": "code",
        "id": id,
        "metadata": metadata,
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def write_notebook(path: Path, cells: list[dict[str, Any]]) -> None:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells})
    )


def write_files(folder: Path, work: Work) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for module, parts in work.modules.items():
        if work.in_notebooks:
            cells = [code_cell(part, f"cell-{n}") for n, part in enumerate(parts)]
            write_notebook(folder / f"{module}.ipynb", cells)
        else:
            (folder / f"{module}.py").write_text("\n\n".join(filter(None, parts)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a made-up class, with one sub-folder a student.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for id, work in make_class(load_course(), arguments.students, arguments.seed):
        write_files(arguments.folder / id, work)


if __name__ == "__main__":
    main()
