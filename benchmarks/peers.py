"""`grader grade` beside nbgrader, Otter and a loop over pytest, on the same class.

python -m benchmarks.peers [--students 200] [--sample 10] [--otter PATH]
"""

import argparse
import compileall
import csv
import json
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.classes import Work, code_cell, make_class, write_files, write_notebook
from benchmarks.in_process import COURSE, SEED
from benchmarks.measure import ROOT, Cost, heading, measure

PYTHON = [sys.executable, "-m"]
Class = dict[str, Work]


def cell(source: str, name: str, points: float | None = None) -> dict[str, Any]:
    """A solution cell or, with points, a test cell."""
    is_test = points is not None
    marks = {
        "schema_version": 3,
        "grade_id": name,
        "grade": is_test,
        "solution": not is_test,
        "locked": is_test,
    }
    return code_cell(source, name, nbgrader={**marks, "points": points} if is_test else marks)


def whole_course(work: Work) -> list[dict[str, Any]]:
    """A module's tests follow all of its answers, which may call each other."""
    cells = []
    for module, exercises in COURSE.modules.items():
        cells += [cell(part, f"{module}-{n}") for n, part in enumerate(work.modules[module])]
        for e in exercises:
            cells.append(
                cell(f"from benchmarks.in_process import score\nscore({e.id!r}, {e.name})", e.name, e.points)
            )
    return cells


def nothing_to_check(work: Work) -> list[dict[str, Any]]:
    return [cell("import numpy, sympy", "imports", 1)]


def time_nbgrader(folder: Path, students: Class, cells: Any) -> tuple[Cost, dict[str, float]]:
    write_notebook(folder / "source/lecture/all.ipynb", cells(next(iter(students.values()))))
    for id, work in students.items():
        write_notebook(folder / "submitted" / id / "lecture/all.ipynb", cells(work))
    measure([[*PYTHON, "nbgrader", "generate_assignment", "lecture"]], folder)
    cost = measure([[*PYTHON, "nbgrader", "autograde", "lecture"]], folder)
    measure([[*PYTHON, "nbgrader", "export"]], folder)
    with (folder / "grades.csv").open() as file:
        return cost, {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


def time_otter(folder: Path, students: Class, otter: str) -> Cost:
    (folder / "tests").mkdir(parents=True)
    for e in COURSE.exercises:
        (folder / "tests" / f"{e.name}.py").write_text(
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {e.name!r}\n"
            f"@test_case(points={e.points})\ndef test({e.name}):\n    from benchmarks.in_process import score\n"
            f"    assert score({e.id!r}, {e.name}) == {e.points}\n"
        )
    for id, work in students.items():
        write_notebook(
            folder / f"{id}.ipynb", [c for c in whole_course(work) if not c["metadata"]["nbgrader"]["grade"]]
        )
    environment = {"PATH": f"{Path(otter).parent}{os.pathsep}{os.environ['PATH']}"}
    measure([[otter, "generate"]], folder, environment)
    cost = measure([[otter, "run", f"{id}.ipynb"] for id in students], folder, environment)
    if not sum(test.get("score", 0) for test in json.loads((folder / "results.json").read_text())["tests"]):
        raise SystemExit("Otter gave no points, so it did not run the checks.")
    return cost


def time_pytest(folder: Path, students: Class) -> Cost:
    for id, work in students.items():
        write_files(folder / id, Work(work.modules))
        (folder / id / "test_all.py").write_text(
            "import importlib, pytest\nfrom benchmarks.in_process import COURSE, score\n"
            "@pytest.mark.parametrize('e', COURSE.exercises)\ndef test(e):\n"
            "    assert score(e.id, getattr(importlib.import_module(e.module), e.name)) == e.points\n"
        )
    commands = [[*PYTHON, "pytest", "-q", "--tb=line", id] for id in students]
    return measure(commands, folder, {"MPLBACKEND": "Agg"}, check=False)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument(
        "--sample", type=int, default=10, help="for Otter and pytest, which start afresh for each"
    )
    parser.add_argument(
        "--otter", default=shutil.which("otter"), help="its environment needs NumPy, SymPy and Hypothesis"
    )
    arguments = parser.parse_args()
    for code in (
        Path(sysconfig.get_path("purelib")),
        *(ROOT / name for name in ("grader", "exercises", "solutions")),
    ):
        compileall.compile_dir(code, quiet=2, workers=0)
    students = dict(make_class(COURSE, arguments.students))
    sample = dict(list(students.items())[: arguments.sample])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for id, work in students.items():
            write_files(folder / "class" / id, work)
        print(heading("For one submission"))
        ours = measure([[*PYTHON, "grader", "grade", "class", "--seed", str(SEED)]], folder)
        print(ours.row("`grader grade`", len(students)), flush=True)
        same, scores = time_nbgrader(folder / "same", students, whole_course)
        print(same.row("`nbgrader autograde`, the same checks", len(students)), flush=True)
        empty, _ = time_nbgrader(folder / "empty", students, nothing_to_check)
        print(empty.row("`nbgrader autograde`, nothing to check", len(students)), flush=True)
        if arguments.otter:
            print(
                time_otter(folder / "otter", sample, arguments.otter).row("`otter run`", len(sample)),
                flush=True,
            )
        print(time_pytest(folder / "pytest", sample).row("A loop over pytest", len(sample)))
        results = json.loads((folder / "results/results.json").read_text("utf-8"))["students"]
    print(
        f"\nAgainst the same checks: {same.wall / ours.wall:.1f} times the throughput, "
        f"{same.cpu / ours.cpu:.1f} a CPU second."
    )
    print(f"Against nothing to check: {empty.wall / ours.wall:.1f} times the throughput.")
    agree = sum(abs(student["score"] - scores[student["id"]]) < 0.01 for student in results)
    print(f"nbgrader's total equals ours for {agree} of {len(results)} students.")


if __name__ == "__main__":
    main()
