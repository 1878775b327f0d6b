"""A small nbgrader course, and students' answers in its notebooks."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from helpers import ROOT, grader

from grader.course import load_course
from grader.publish.stubs import read_solution

NAME = "lecture6"
# As `python -m nbgrader`, but it starts in half the time without garbage collection and jsonschema's parser of URLs.
NBGRADER = "import gc, sys; gc.disable(); sys.modules['rfc3987_syntax'] = None; import nbgrader.__main__"
# Two have partial credit, one has provisional public checks, and one can be undecided.
POINTS = {
    "mean.batch_mean": 2,
    "mean.update_mean": 3,
    "mean.incremental_mean": 3,
    "convergence.own_schedule": 2,
    "convergence.broken_conditions": 4,
    "proofs.prove_gradient": 3,
}
FULL = {id.partition(".")[2]: points for id, points in POINTS.items()}
NONE = dict.fromkeys(FULL, 0)
RIGHT = {
    name: read_solution(load_course(ROOT), module).functions[name].body
    for module, name in (id.split(".") for id in POINTS)
}
HALF_A_PROOF = (
    'return [(E(D((w - X) ** 2 / 2, w)), "interchange"), (E(w - X), "differentiate"), (w, "linearity")]'
)
WRONG_CONDITIONS = RIGHT["broken_conditions"].replace('"J": ["sum"]', '"J": ["sum", "variance"]')


def nbgrader(folder, *arguments, check=True, prefix=()):
    """Run the stock command, away from the user's own Jupyter settings."""
    home = Path(folder).parent / "home"
    environment = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    done = subprocess.run(
        [*prefix, sys.executable, "-c", NBGRADER, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, **environment, "IPYTHONDIR": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    assert not check or (done.returncode == 0 and "Traceback" not in done.stdout), done.stdout
    return done


def write_course(folder, exercises=POINTS, language="en"):
    """The course is in `folder/course`, and its settings are beside it."""
    settings = folder / "settings.toml"
    settings.write_text(f'language = "{language}"\nexercises = {json.dumps(list(exercises))}')
    done = grader("notebooks", folder / "course", "--settings", settings)
    assert done.returncode == 0, done.stderr
    return folder / "course"


def cell_id(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def cell_named(notebook, id):
    return next(cell for cell in notebook["cells"] if cell_id(cell) == id)


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source, "execution_count": None, "outputs": []}


def answer(name, body):
    module = next(id.split(".")[0] for id in POINTS if id.endswith(f".{name}"))
    return read_solution(load_course(ROOT), module).functions[name].source(body)


def answered(course, bodies):
    """The released notebooks by file name, with these functions' bodies filled in."""
    notebooks = {p.name: json.loads(p.read_bytes()) for p in (course / "release" / NAME).glob("*.ipynb")}
    for cell in (cell for notebook in notebooks.values() for cell in notebook["cells"]):
        if cell_id(cell) in bodies:
            cell["source"] = answer(cell_id(cell), bodies[cell_id(cell)])
    return notebooks


def save(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def grades(course, student, assignment=NAME):
    """By exercise, the score in nbgrader's gradebook, or None where it needs a manual grade."""
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        return {
            grade.name.removeprefix("test_"): None if grade.needs_manual_grade else grade.score
            for notebook in gradebook.find_submission(assignment, student).notebooks
            for grade in notebook.grades
            if grade.max_score
        }


def exported(course):
    """The scores that `nbgrader export` writes, by assignment and student."""
    nbgrader(course, "export")
    with (course / "grades.csv").open(newline="") as file:
        return {(row["assignment"], row["student_id"]): row["score"] for row in csv.DictReader(file)}


def shown(cell):
    return "".join("".join(output.get("text", "")) for output in cell.get("outputs", []))
