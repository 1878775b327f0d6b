"""A made-up class: every student's mix of right, wrong and unfinished answers is their own."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from grader.course import Course
from grader.publish.stubs import STUB_BODY, read_solution, stub_head
from grader.verify import known_answers

# Each student's code, as its parts by module: the imports, and then one function an exercise.
Work = dict[str, list[str]]


def make_class(course: Course, size: int, seed: int = 1) -> Iterator[tuple[str, Work]]:
    """On average 75% of the answers are right, 17% wrong and 8% unfinished. None loops, which would favour us."""
    dice = random.Random(seed)
    answers = {exercise: known_answers(course, exercise) for exercise in course.exercises}
    for number in range(size):
        skill, work = dice.betavariate(6, 2), {}
        for module, exercises in course.modules.items():
            solution = read_solution(course, module)
            work[module] = [f"# Example student {number}\n{stub_head(course, module)}\n"]
            for exercise in exercises:
                function = solution.functions[exercise.name]
                wrong = dice.random() > skill
                # Answers that import another module cannot go in the peers' single notebook.
                bodies = [body for mistake, body in answers[exercise] if bool(mistake) == wrong]
                bodies = [
                    body for body in bodies if not re.search(r"from \S*(mean|robbins_monro) import", body)
                ]
                body = dice.choice(bodies)
                work[module].append(function.source(STUB_BODY if wrong and dice.random() < 1 / 3 else body))
        yield f"example-{number:04}", work


def write_files(folder: Path, work: Work) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for module, parts in work.items():
        (folder / f"{module}.py").write_text("\n\n".join(parts), "utf-8")
