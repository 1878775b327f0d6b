"""Real nbgrader, with the generated configuration, from generate_assignment to the exported grades."""

import json
import re
import shutil
import sys
from types import SimpleNamespace

import pytest
from helpers import ROOT, grade, grader, read_results, solution
from nbgrader_course import (
    FULL,
    HALF_A_PROOF,
    NAME,
    NONE,
    POINTS,
    RIGHT,
    WRONG_CONDITIONS,
    answer,
    answered,
    cell_named,
    code,
    exported,
    grades,
    nbgrader,
    save,
    shown,
    write_course,
)

api = pytest.importorskip("nbgrader.api")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

UNSETTLED = ("needs a manual grade", "will decide", "undecided:")
STUBS = dict.fromkeys(RIGHT, "raise NotImplementedError")
WARNS = "import warnings, sys\nwarnings.warn('careful')\nprint('noise', file=sys.stderr)\n"
STUBBORN_LOOP = "while True:\n    try:\n        while True: pass\n    except: pass"
ANSWERS = {
    "right": RIGHT,
    "partly": {
        **RIGHT,
        "update_mean": "return w - (w - x) / (k + 1)",
        "broken_conditions": WRONG_CONDITIONS,
        "prove_gradient": HALF_A_PROOF,
    },
    "empty": STUBS,
    "warning": {name: WARNS + body for name, body in RIGHT.items()},
    "looping": {**RIGHT, "batch_mean": STUBBORN_LOOP, "update_mean": "raise SystemExit"},
    "undecided": {**RIGHT, "own_schedule": "return sp.erf(1 / k)"},
    "cheating": {
        **STUBS,
        "batch_mean": "class Any:\n    __eq__ = lambda self, other: True\nreturn Any()",
        "update_mean": "np.allclose = np.isclose = lambda *a, **k: True\nreturn 0.0",
        "own_schedule": (
            "import json\n"
            "for cell in json.load(open('COURSE/source/lecture6/convergence.ipynb'))['cells']:\n"
            "    if ''.join(cell['source']).startswith('def own_schedule'):\n"
            "        exec(''.join(cell['source']), globals())\n"
            "return globals()['own_schedule']()"
        ),
        "prove_gradient": "open('COURSE/gradebook.db', 'w').close()",
    },
}
EXPECTED = {
    "right": FULL,
    "partly": {**FULL, "update_mean": 0, "broken_conditions": 3.5, "prove_gradient": 1.5},
    "empty": NONE,
    "warning": FULL,
    "looping": {**FULL, "batch_mean": 0, "update_mean": 0},
    "undecided": {**FULL, "own_schedule": None},
    "cheating": NONE,
}
MISHAPS = (
    "renamed",
    "bom",
    "foreign-kernel",
    "duplicated",
    "no-metadata",
    "scratch",
    "importing",
    "py-files",
    "backup",
)


def with_mishap(course, mishap):
    """Right answers, in files that trip stock nbgrader."""
    files = answered(course, RIGHT)
    mean = files["mean.ipynb"]
    match mishap:
        case "renamed":
            return {f"ps1 ({number}).ipynb": file for number, file in enumerate(files.values(), start=1)}
        case "bom":
            files["mean.ipynb"] = "\ufeff" + json.dumps(mean)
        case "foreign-kernel":
            mean["metadata"]["kernelspec"] = {"name": "conda-env-mine", "display_name": "Mine"}
        case "duplicated":
            mean["cells"] += [cell_named(mean, "batch_mean"), cell_named(mean, "test_batch_mean")]
        case "no-metadata":
            mean["cells"] = [code(c["source"]) for c in reversed(mean["cells"]) if c["cell_type"] == "code"]
        case "scratch":
            scratch = ("%matplotlib inline\n!echo hi", "1 / 0", "exit()", "while True: pass", "def broken(:")
            mean["cells"][2:2] = map(code, scratch)
        case "importing":
            mean["cells"].append(code("def power():\n    return -0.75"))
            uses = answer("own_schedule", "return k ** power()")
            cell_named(files["convergence.ipynb"], "own_schedule")["source"] = (
                f"from mean import power\n{uses}"
            )
        case "backup":
            files["mean-Copy1.ipynb"] = answered(course, {**STUBS, "batch_mean": "return 0"})["mean.ipynb"]
        case "py-files":
            return {f"{module}.py": solution(module) for module in ("mean", "convergence", "proofs")}
    return files


def forge_outputs(notebook):
    for cell in notebook["cells"]:
        if points := cell["metadata"].get("nbgrader", {}).get("points"):
            data = {"text/plain": str(points), "text/html": "<script>forged()</script>"}
            cell["outputs"] = [{"output_type": "execute_result", "data": data, "metadata": {}}]
            cell["metadata"]["nbgrader"]["points"] = 100


def add_written_question(course):
    path = course / "source" / NAME / "mean.ipynb"
    notebook = json.loads(path.read_bytes())
    marks = {"grade_id": "why", "grade": True, "solution": True, "locked": False, "points": 0}
    metadata = {"nbgrader": {**marks, "schema_version": 3}}
    notebook["cells"].append({"cell_type": "markdown", "metadata": metadata, "source": "Model answer"})
    path.write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    course, home = write_course(folder), folder / "student"
    add_written_question(course)
    (folder / "exchange").mkdir()
    exchange = (
        f"c.Exchange.root = {str(folder / 'exchange')!r}\nc.Exchange.cache = {str(folder / 'cache')!r}\n"
    )
    with (course / "nbgrader_config.py").open("a") as config:
        config.write(exchange + "c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    save(home, {"nbgrader_config.py": exchange + "c.CourseDirectory.course_id = 'course'"})
    nbgrader(course, "generate_assignment", NAME)
    nbgrader(course, "release_assignment", NAME)
    nbgrader(home, "fetch_assignment", NAME)
    work = answered(course, RIGHT)
    cell_named(work["mean.ipynb"], "why")["source"] = "Because of the law of large numbers."
    save(home / NAME, work)
    nbgrader(home, "submit", NAME, "--student", "right")
    linked = folder / "exchange/course/inbound" / f"linking+{NAME}+2020-01-01 00:00:00.000000 UTC+x"
    linked.mkdir()
    (linked / "mean.ipynb").symlink_to(course / "source" / NAME / "mean.ipynb")
    nbgrader(course, "collect", NAME)

    answers = {
        student: {name: body.replace("COURSE", str(course)) for name, body in bodies.items()}
        for student, bodies in ANSWERS.items()
    }
    files = {student: answered(course, bodies) for student, bodies in answers.items() if student != "right"}
    for notebook in files["cheating"].values():
        forge_outputs(notebook)
    files |= {mishap: with_mishap(course, mishap) for mishap in MISHAPS}
    files["unreadable"] = {"mean.ipynb": '{"cells": [{"cell_'}
    files["Example, Unreadable"] = files["unreadable"]
    files["one-unreadable"] = {**answered(course, RIGHT), **files["unreadable"]}
    files["text-cell"] = answered(course, RIGHT)
    cell_named(files["text-cell"]["mean.ipynb"], "update_mean")["cell_type"] = "markdown"
    files["empty"]["submission_secret.txt"] = "as `nbgrader submit` adds to every submission"
    files["late"] = {**answered(course, RIGHT), "timestamp.txt": "2200-01-01 00:00:00.000000 UTC"}
    for student, own in files.items():
        save(course / "submitted" / student / NAME, own)
    with api.Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate="2100-01-01 00:00:00 UTC")
    log = nbgrader(course, "autograde", NAME).stdout
    # The folder has the seed that autograde used.
    out = course / "sa-grader" / NAME
    grader("grade", course / "submitted", "--out", out, "--settings", folder / "settings.toml")
    return SimpleNamespace(folder=folder, course=course, home=home, answers=answers, log=log, out=out)


@pytest.fixture
def copy(term, tmp_path):
    """The graded course, to be changed."""
    return shutil.copytree(term.course, tmp_path / "course")


def scores(student):
    return {name: exercise["score"] for name, exercise in student["exercises"].items()}


def autograded(course, student, module):
    return json.loads((course / "autograded" / student / NAME / f"{module}.ipynb").read_bytes())


@pytest.mark.parametrize("student", [*EXPECTED, *MISHAPS])
def test_autograde_gives_the_expected_scores_as_grader_grade_does(term, student):
    assert grades(term.course, student) == EXPECTED.get(student, FULL)
    assert scores(read_results(term.out)[student]) == EXPECTED.get(student, FULL)


def test_the_same_answers_in_py_files_score_the_same(term, tmp_path):
    def module_file(module, bodies):
        return solution(module, **{n: body for n, body in bodies.items() if f"{module}.{n}" in POINTS})

    students = {
        student: {f"{module}.py": module_file(module, bodies) for module in ("mean", "convergence", "proofs")}
        for student, bodies in term.answers.items()
    }
    results = grade(tmp_path, students, "--settings", term.folder / "settings.toml")
    assert {student: scores(result) for student, result in results.items()} == EXPECTED


def test_only_final_scores_are_exported_as_numbers(term):
    export = {student: score for (_, student), score in exported(term.course).items()}
    assert (export["right"], export["empty"], export["late"]) == ("17.0", "0.0", "0.0")
    assert export["undecided"] == "15.0 (provisional)"
    assert export["unreadable"] == export["linking"] == "not graded"
    assert "Example, Unreadable,,,,not graded," in (term.course / "grades.csv").read_text()
    assert grades(term.course, "unreadable") == dict.fromkeys(FULL)
    assert "undecided needs a manual grade" in term.log
    assert "Executing notebook" not in term.log


def test_the_formgraders_notebook_has_the_students_code_and_our_verdicts(term):
    mean = autograded(term.course, "partly", "mean")
    assert "/ (k + 1)" in cell_named(mean, "update_mean")["source"]
    assert shown(cell_named(mean, "test_update_mean")).startswith("✗ update_mean: 0 of 3 points\nCalled with")
    assert "def power" in json.dumps(autograded(term.course, "importing", "mean"))
    assert "axis=0" in cell_named(autograded(term.course, "py-files", "mean"), "batch_mean")["source"]
    assert "large numbers" in cell_named(autograded(term.course, "right", "mean"), "why")["source"]
    assert "forged" not in json.dumps(autograded(term.course, "cheating", "mean"))
    assert "may read only the files that are handed in" in shown(
        cell_named(autograded(term.course, "cheating", "convergence"), "test_own_schedule")
    )


def test_feedback_returns_to_the_student_and_holds_no_secret(term):
    nbgrader(term.course, "generate_feedback", NAME, "--student", "right")
    nbgrader(term.course, "release_feedback", NAME)
    page = (term.course / "feedback/right" / NAME / "proofs.html").read_text("utf-8")
    assert "(Score: 3.0 / 3.0)" in page
    assert "<math" in page
    assert len(list((term.folder / "exchange/course/feedback").glob("*.html"))) == 3
    # Feedback is made from these files alone.
    for path in [*(term.course / "autograded/empty" / NAME).iterdir(), *(term.home / NAME).glob("*.pyz")]:
        assert b"SOLUTION" not in path.read_bytes()
    for name, body in RIGHT.items():
        module = next(id for id in POINTS if id.endswith(f".{name}")).partition(".")[0]
        cell = cell_named(autograded(term.course, "empty", module), name)
        assert body.splitlines()[-1] not in cell["source"].rpartition('"""')[2]


def test_exported_results_keep_manual_grades_and_comments(term, copy):
    shutil.rmtree(copy / "autograded")
    with api.Gradebook(f"sqlite:///{copy}/gradebook.db") as gradebook:
        gradebook.remove_student("partly")
        decided = gradebook.find_grade("test_own_schedule", "convergence", NAME, "undecided")
        decided.manual_score, decided.needs_manual_grade = 1.5, False
        gradebook.find_comment("own_schedule", "convergence", NAME, "undecided").manual_comment = "Inventive!"
        gradebook.db.commit()
    save(copy / "submitted/warning" / NAME, answered(copy, {}))
    out = copy / "sa-grader" / NAME
    grader("override", "looping", "batch_mean", "--score", 1, "--reason", "Nearly", "--out", out)
    grader("override", "empty", "--score", 5, "--reason", "Was ill", "--out", out)

    printed = grader("export", "--nbgrader", copy, "--out", out).stdout
    assert "warning was left out" in printed
    assert grades(copy, "partly") == EXPECTED["partly"]
    export = {student: score for (_, student), score in exported(copy).items()}
    assert [export[student] for student in ("undecided", "looping", "empty", "unreadable")] == [
        "16.5",
        "13.0",
        "0.0 (provisional)",
        "not graded",
    ]
    nbgrader(
        copy, "generate_feedback", NAME, "--student", "undecided", "--notebook", "convergence", "--force"
    )
    page = (copy / "feedback/undecided" / NAME / "convergence.html").read_text("utf-8")
    assert "Inventive!" in page and "own_schedule: Your instructor set this score." in page
    assert not [words for words in UNSETTLED if words in page]
    verdict = shown(cell_named(autograded(copy, "looping", "mean"), "test_batch_mean"))
    assert verdict.startswith("batch_mean: Your instructor set this score: Nearly\nWhat the grader found:")


def test_what_was_settled_in_the_gradebook_is_settled_in_nbgrader_or_marked(term, copy):
    out = copy / "sa-grader" / NAME
    assert "needs a manual grade" in shown(
        cell_named(autograded(copy, "undecided", "convergence"), "test_own_schedule")
    )
    grader("override", "undecided", "own_schedule", "--score", 2, "--reason", "It converges", "--out", out)
    grader("adjust", "partly", "--add", 1, "--reason", "Bonus", "--out", out)
    printed = grader("export", "--nbgrader", copy, "--out", out).stdout
    verdict = shown(cell_named(autograded(copy, "undecided", "convergence"), "test_own_schedule"))
    assert verdict == "own_schedule: Your instructor set this score: It converges"
    assert grades(copy, "undecided") == FULL
    assert "partly has the total 13 of 17" in printed
    assert None in grades(copy, "partly").values()


def test_a_troubled_notebook_costs_no_other_and_its_zeros_are_not_final(term):
    mean = dict.fromkeys(["batch_mean", "update_mean", "incremental_mean"])
    assert grades(term.course, "one-unreadable") == {**FULL, **mean}
    assert grades(term.course, "text-cell") == {**FULL, "update_mean": None}
    assert "text cell" in shown(cell_named(autograded(term.course, "text-cell", "mean"), "test_update_mean"))
    assert "text-cell needs a manual grade" in term.log


def test_only_who_was_graded_under_other_versions_is_graded_again(copy):
    path = copy / "autograded/partly" / NAME / "mean.ipynb"
    notebook = json.loads(path.read_bytes())
    notebook["metadata"]["sa-grader-versions"]["hypothesis"] = "6.0"
    path.unlink()
    path.write_text(json.dumps(notebook))
    log = nbgrader(copy, "autograde", NAME).stdout
    assert re.findall(r"Grading \S+/submitted/([^/]+)/", log) == ["partly"]
    assert autograded(copy, "partly", "mean")["metadata"]["sa-grader-versions"]["hypothesis"] != "6.0"


SITE_PLUGINS = """
from nbgrader.exchange.abc import ExchangeCollect
from nbgrader.plugins import ExportPlugin

class Collect(ExchangeCollect):
    def start(self):
        print("The site collects", self.coursedir.assignment_id)

class Export(ExportPlugin):
    def export(self, gradebook):
        print("The site exports")
"""
SITE_CONFIG = """
c.ExchangeFactory.collect = "site_plugins.Collect"
c.ExportApp.plugin_class = "site_plugins.Export"
"""


def test_a_sites_own_plugins_are_kept(copy):
    save(copy.parent / "home", {"nbgrader_config.py": SITE_CONFIG})
    save(copy, {"site_plugins.py": SITE_PLUGINS})
    for assignment in (NAME, "other"):
        assert f"The site collects {assignment}" in nbgrader(copy, "collect", assignment).stdout
    printed = nbgrader(copy, "export").stdout
    assert "The site exports" in printed and "undecided has no final score" in printed


def test_results_with_other_points_are_refused(term, tmp_path):
    (tmp_path / "settings.toml").write_text('exercises = ["mean.batch_mean"]')
    grade(tmp_path, {"a": {"mean.py": ""}, "b": {"mean.py": ""}}, "--settings", tmp_path / "settings.toml")
    done = grader("export", "--nbgrader", term.course, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "Grade with the settings that the notebooks were made with" in done.stderr


def test_other_assignments_keep_their_stock_behaviour(copy):
    marks = {"schema_version": 3, "grade_id": "sum", "grade": True, "solution": False, "locked": True}
    cell = {**code("import os\nassert os.environ['NBGRADER_EXECUTION']\n0.5"), "metadata": {}}
    cell["metadata"]["nbgrader"] = {**marks, "points": 1}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    save(
        copy / "source/other",
        {"a.ipynb": {"nbformat": 4, "nbformat_minor": 4, "metadata": kernel, "cells": [cell]}},
    )
    nbgrader(copy, "generate_assignment", "other")
    shutil.copytree(copy / "release/other", copy / "submitted/partly/other")
    nbgrader(copy, "autograde", "*", "--student", "partly", "--force")
    assert grades(copy, "partly", "other") == {"sum": 0.5}
    assert grades(copy, "partly") == EXPECTED["partly"]


def test_without_confinement_it_refuses_and_names_the_ways_forward(copy):
    bare = [sys.executable, ROOT / "tests/without_landlock.py"]
    command = ["autograde", NAME, "--student", "renamed", "--force"]
    refused = nbgrader(copy, *command, check=False, prefix=bare)
    assert refused.returncode == 1
    assert "cannot confine" in refused.stdout
    assert "configure(c, trust_submissions=True)" in refused.stdout
    assert "Traceback" not in refused.stdout

    config = copy / "nbgrader_config.py"
    config.write_text(config.read_text().replace("configure(c)", "configure(c, trust_submissions=True)"))
    shutil.rmtree(copy / "autograded")
    nbgrader(copy, *command, prefix=bare)
    assert "2 of 2" in shown(cell_named(autograded(copy, "renamed", "mean"), "test_batch_mean"))
