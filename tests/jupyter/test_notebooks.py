"""`grader notebooks`, and its notebooks in a real kernel, without sa-grader's configuration."""

import json
import re
import shutil
import sys
from zipfile import ZipFile

import pytest
from helpers import ROOT, grader
from nbgrader_course import (
    FULL,
    HALF_A_PROOF,
    NAME,
    RIGHT,
    WRONG_CONDITIONS,
    answer,
    answered,
    cell_id,
    cell_named,
    code,
    grades,
    nbgrader,
    save,
    shown,
    write_course,
)

from grader.course import load_course
from grader.publish.stubs import read_solution

pytest.importorskip("nbgrader")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("plain"))
    (course / "nbgrader_config.py").write_text("")
    nbgrader(course, "generate_assignment", NAME)
    return course


def run_in_kernel(folder, cells):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.from_dict({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    for cell in notebook.cells:
        cell.source = "".join(cell.source)
    return NotebookClient(notebook, timeout=60, resources={"metadata": {"path": folder}}).execute()


def test_every_exercise_and_figure_has_its_place_in_the_lesson(tmp_path):
    assert grader("notebooks", tmp_path).returncode == 0
    whole = load_course(ROOT)
    points = 0
    for module, exercises in whole.modules.items():
        cells = json.loads((tmp_path / "source" / NAME / f"{module}.ipynb").read_bytes())["cells"]
        text = "\n".join(cell["source"] for cell in cells)
        assert {cell_id(cell) for cell in cells} >= {p + e.name for e in exercises for p in ("", "test_")}
        assert text.count("lesson.draw(") == whole.lesson(module).read_text("utf-8").count("](../figures/")
        assert "<!-- exercise" not in text
        points += sum(cell["metadata"].get("nbgrader", {}).get("points", 0) for cell in cells)
    assert points == whole.max_score


def test_the_release_holds_no_solution_or_hidden_check(course):
    release = course / "release" / NAME
    with ZipFile(release / "course.pyz") as bundle:
        assert not [name for name in bundle.namelist() if re.search("solutions/|hidden|/catalogue/", name)]
        assert "exercises/mean.py" not in bundle.namelist()
    for path in release.glob("*.ipynb"):
        functions = read_solution(load_course(ROOT), path.stem).functions
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell_id(cell) in functions:
                body = "".join(cell["source"]).rpartition('"""')[2]
                assert body.split() == ["#", "YOUR", "CODE", "HERE", "raise", "NotImplementedError()"]


def test_nothing_is_overwritten(tmp_path):
    course = write_course(tmp_path, ["mean.batch_mean"])
    again = ["notebooks", course, "--settings", tmp_path / "settings.toml"]
    assert "left alone" not in grader(*again).stdout
    (course / "nbgrader_config.py").write_text("# mine")
    assert "configure(c)" in grader(*again).stdout
    (course / "source" / NAME / "mean.ipynb").write_text("edited")
    assert "nothing was changed" in grader(*again).stderr
    assert (course / "nbgrader_config.py").read_text() == "# mine"
    assert (course / "source" / NAME / "mean.ipynb").read_text() == "edited"


def test_notebooks_come_in_chinese(tmp_path):
    notebook = write_course(tmp_path, ["mean"], "zh_CN") / "source" / NAME / "mean.ipynb"
    assert re.search("[一-鿿]", json.loads(notebook.read_bytes())["cells"][0]["source"])
    set_up = cell_named(json.loads(notebook.read_bytes()), "set-up")
    cells = [set_up, code("def estimate_mean(*arguments):\n    1 / 0"), code('lesson.draw("jumping_mean")')]
    assert "请先改对 estimate_mean" in shown(run_in_kernel(notebook.parent, cells).cells[-1])


def test_a_course_needs_no_lessons_or_figures(tmp_path):
    files = {
        "course.toml": 'name = "tiny"\n[points.twice]\ndouble = 1',
        "checks/twice.py": "from grader.checks import symbolic\ndouble = [symbolic('Runs', lambda _: None)]",
    }
    (tmp_path / "own/exercises/checks").mkdir(parents=True)
    save(tmp_path / "own/exercises", files)
    save(tmp_path / "own/solutions", {"twice.py": 'def double():\n    """Twice 1."""\n    return 2\n'})
    grader("notebooks", tmp_path / "course", "--course", tmp_path / "own")
    assert f"course={str(tmp_path / 'own')!r}" in (tmp_path / "course/nbgrader_config.py").read_text()
    assert "Success!" in nbgrader(tmp_path / "course", "validate", "source/tiny/twice.ipynb").stdout


def test_without_nbgrader_the_command_says_how_to_install_it(tmp_path):
    hidden = "import sys; sys.modules['nbgrader'] = None; from grader.cli import main; sys.exit(main())"
    done = grader("notebooks", tmp_path, command=[sys.executable, "-c", hidden])
    assert done.returncode == 2
    assert 'pip install ".[nbgrader]"' in done.stderr


def test_a_student_gets_feedback_and_figures_without_the_distribution(course, tmp_path):
    folder = shutil.copytree(course / "release" / NAME, tmp_path / NAME)
    files = answered(course, {"incremental_mean": RIGHT["incremental_mean"]})
    files["proofs.ipynb"]["cells"] += [code("def total(xs):\n    return sum(xs)"), code("while True: pass")]
    save(folder, files)
    absent = ["jinja2", "nbgrader", "py_landlock", "pyseccomp", "pytest", "rich", "scipy", "yaml"]
    steps = {
        "raises": answer("batch_mean", "x = 1\nreturn samples.nothing"),
        "raised": 'lesson.check("batch_mean")',
        "errs": answer("update_mean", "return w + (w - x) / k"),
        "asks": 'lesson.hint("update_mean")',
        "asks again": 'lesson.hint("update_mean")',
        "imports": "from exercises.proofs import total\nimport proofs\nprint(proofs.total([1, 2]), total([4]))",
        "fixes": "def batch_mean(samples):\n    return total(samples) / len(samples)",
        "fixed": 'lesson.check("batch_mean")',
        "opens": "from pathlib import Path\np = Path('proofs.ipynb')",
        "edits": "p.write_text(p.read_text().replace('sum(xs)', '7'))",
        "reimports": "from proofs import total\nprint(total([]))",
        "engine": "import grader\nprint(grader.__file__)",
    }
    cells = [code(f"import sys\nsys.modules.update(dict.fromkeys({absent}))"), *files["mean.ipynb"]["cells"]]
    notebook = run_in_kernel(folder, [*cells, *map(code, steps.values())])
    said = dict(zip(steps, map(shown, notebook.cells[len(cells) :]), strict=True))

    assert shown(cell_named(notebook, "test_update_mean")).startswith("· update_mean: not started")
    assert shown(cell_named(notebook, "test_incremental_mean")) == "✓ incremental_mean: 3 of 3 points\n"
    figure = next(cell for cell in notebook.cells if cell.source == 'lesson.draw("running_mean")')
    assert figure.outputs[0].data["image/png"].startswith("iVBOR")
    line = steps["raises"].count("\n")
    number = notebook.cells[len(cells)].execution_count
    assert f"mean.ipynb, cell [{number}], line {line}:\n    return samples.nothing" in said["raised"]
    assert 'lesson.hint("batch_mean")' in said["raised"]
    assert [said[step].count("Hint ") for step in ("asks", "asks again")] == [1, 2]
    assert "return w + (w - x) / k" in said["asks again"]
    points = cell_named(notebook, "test_incremental_mean").outputs[-1].data
    assert points == {"text/plain": "3.0", "text/html": "<span></span>"}
    assert said["imports"] == "3 4\n"
    assert said["fixed"] == "✓ batch_mean: 2 of 2 points\n"
    assert said["reimports"] == "7\n"
    assert str(ROOT) not in said["engine"]
    assert {path.suffix for path in folder.iterdir()} == {".ipynb", ".pyz"}


def test_validate_reports_the_feedback(course, tmp_path):
    folder = shutil.copytree(course / "release" / NAME, tmp_path / NAME)
    files = answered(course, {**RIGHT, "update_mean": "print('k is', k)\nreturn w - (w - x) / (k + 1)"})
    save(folder, files)
    report = nbgrader(folder, "validate", "mean.ipynb").stdout
    assert "VALIDATION FAILED ON 1 CELL" in report
    assert "Called with" in report
    assert report.count("k is") == 1
    place = files["mean.ipynb"]["cells"].index(cell_named(files["mean.ipynb"], "update_mean")) + 1
    assert f"(cell {place}, line 1)" in report


def test_stock_autograde_gives_no_marks_for_wrong_or_unseen_answers(course):
    bodies = {
        **RIGHT,
        "batch_mean": "while True:\n    try:\n        while True: pass\n    except: pass",
        "update_mean": "import warnings\nwarnings.warn('careful')\n" + RIGHT["update_mean"],
        "incremental_mean": "yield 0.0",
        "broken_conditions": WRONG_CONDITIONS,
        "prove_gradient": HALF_A_PROOF,
    }
    files = answered(course, bodies)
    # nbgrader runs convergence.ipynb before it has copied mean.ipynb.
    files["mean.ipynb"]["cells"].append(code("def power():\n    return -0.75"))
    uses = "from mean import power\n" + answer("own_schedule", "return k ** power()")
    cell_named(files["convergence.ipynb"], "own_schedule")["source"] = uses
    save(course / "submitted/example" / NAME, files)
    nbgrader(course, "autograde", NAME)

    lost = {"batch_mean": 0, "incremental_mean": 0, "broken_conditions": None, "prove_gradient": 1.5}
    assert grades(course, "example") == FULL | lost
    proofs = json.loads((course / "autograded/example" / NAME / "proofs.ipynb").read_bytes())
    assert "only as cheat-proof as nbgrader" in shown(cell_named(proofs, "set-up"))
    assert r"\mathbb{E}" in "".join(
        cell_named(proofs, "test_prove_gradient")["outputs"][1]["data"]["text/latex"]
    )
