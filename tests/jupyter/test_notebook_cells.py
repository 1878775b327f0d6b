"""A test cell judges what is on the screen, and grading gives at least what it showed."""

import json
import shutil
from contextlib import contextmanager

import pytest
from helpers import ROOT, grade
from nbgrader_course import NAME, cell_id, cell_named, code, grades, nbgrader, save, write_course

from grader.course import load_course
from grader.publish.stubs import read_solution

pytest.importorskip("nbgrader")

FUNCTIONS = read_solution(load_course(ROOT), "mean").functions
RIGHT = FUNCTIONS["update_mean"].source(FUNCTIONS["update_mean"].body)
OLD_ATTEMPT = "def update_mean(w, x, k):\n    return w + x / k"
CHECK = 'lesson.check("update_mean")'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("cells"), ["mean"])
    nbgrader(course, "generate_assignment", NAME)
    return course


def finished(course):
    notebook = json.loads((course / "release" / NAME / "mean.ipynb").read_bytes())
    for cell in notebook["cells"]:
        if cell_id(cell) in FUNCTIONS:
            cell["source"] = FUNCTIONS[cell_id(cell)].source(FUNCTIONS[cell_id(cell)].body)
    cell_named(notebook, "tracking_step")["source"] = "alpha = 0.04\ndef tracking_step(k):\n    return alpha"
    notebook["cells"] = [cell for cell in notebook["cells"] if "lesson.draw" not in "".join(cell["source"])]
    notebook["cells"] += [code("for alpha in [0.01, 0.5]:\n    print(alpha)"), code(OLD_ATTEMPT)]
    return notebook


@contextmanager
def kernel_in(folder):
    """Gives a function that runs a cell as JupyterLab does, with its id, and gives what it printed."""
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel(cwd=folder)

    def run(source, id=None, deleted=()):
        metadata = {"cellId": id, "deletedCells": list(deleted)} if id else {}
        content = {"code": source, "silent": False, "stop_on_error": False}
        request = client.session.msg("execute_request", content, metadata=metadata)
        client.shell_channel.send(request)
        printed = ""
        while True:
            message = client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                printed += message["content"].get("text", "")
                if message["content"].get("execution_state") == "idle":
                    return printed

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_a_test_cell_follows_the_screen(course, tmp_path):
    folder = shutil.copytree(course / "release" / NAME, tmp_path / NAME)
    notebook = finished(course)
    cell_named(notebook, "batch_mean").update(cell_type="markdown")
    save(folder, {"mean.ipynb": notebook})
    with kernel_in(folder) as run:
        run("".join(cell_named(notebook, "set-up")["source"]), "set-up")
        assert "run that cell" in run(CHECK, "test")
        for id in ("answer", None):
            for edit, verdict in [
                ("def update_mean(w, x, k):\n    return (w", "✗"),
                ("def update_mean(w, x, k):\n    pass", "·"),
                ("def update_mean(w, x, k):\n    return w", "✗"),
            ]:
                run(RIGHT, id)
                assert run(CHECK, id and "test").startswith("✓")
                run(edit, id)
                assert run(CHECK, id and "test").startswith(verdict), (id, edit)

        run("# Mine.\ndef update_mean(w, x, k):\n    return w / 0", "answer")
        number = int(run("print(len(In) - 2)", "count"))
        assert f"mean.ipynb, cell [{number}], line 3:\n    return w / 0" in run(CHECK, "test")

        # The saved notebook has the old attempt below the test cell.
        run(RIGHT, "answer")
        run(OLD_ATTEMPT, "bottom")
        assert run(CHECK, "test").startswith("✓")

        run("rate = 0.04", "constant")
        run("def tracking_step(k):\n    return rate", "step")
        assert run('lesson.check("tracking_step")', "step-test").startswith("✓")
        run("rate = 0.9", "constant")
        assert run('lesson.check("tracking_step")', "step-test").startswith("✗")
        assert "NameError" in run('lesson.check("tracking_step")', "step-test", deleted=["constant"])

        assert "text cell" in run('lesson.check("batch_mean")', "batch-test")


def test_cells_further_down_never_lower_a_grade(course, tmp_path):
    folder = shutil.copytree(course / "release" / NAME, course / "submitted/example" / NAME)
    backup = json.loads((course / "release" / NAME / "mean.ipynb").read_bytes())
    cell_named(backup, "update_mean")["source"] = OLD_ATTEMPT
    save(folder, {"mean.ipynb": finished(course), "mean-Copy1.ipynb": backup})
    assert "Success!" in nbgrader(folder, "validate", "mean.ipynb").stdout
    nbgrader(course, "autograde", NAME)
    assert sum(grades(course, "example").values()) == 13
    assert (
        grade(tmp_path, {"example": {"mean.ipynb": json.dumps(finished(course))}})["example"]["score"] == 13
    )
