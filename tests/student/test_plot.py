"""`grader plot`, on right, unfinished and broken code."""

import inspect
import re

import pytest
from helpers import ROOT, all_solutions, grader, solution

from grader.course import load_course
from grader.publish.course_files import course_files
from grader.publish.stubs import stub_module

FIGURES = load_course(ROOT).load("exercises.figures").FIGURES


@pytest.fixture
def folder(tmp_path):
    """The public course, with untouched stubs and no solutions."""
    course = load_course(ROOT)
    for name, content in course_files(course).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for module in course.modules:
        (tmp_path / "exercises" / f"{module}.py").write_text(stub_module(course, module), "utf-8")
    return tmp_path


def plot(folder, *arguments, files=None):
    """The exit code, and what was said of each figure."""
    for name, text in (files or {}).items():
        (folder / "exercises" / name).write_text(text, "utf-8")
    done = grader("plot", *arguments, cwd=folder)
    assert done.stderr == ""
    _, *parts = re.split(rf"^({'|'.join(FIGURES)}): ", done.stdout, flags=re.MULTILINE)
    messages = [" ".join(wrapped.split()) for wrapped in parts[1::2]]
    return done.returncode, dict(zip(parts[::2], messages, strict=True))


def images(folder):
    return {path.stem: path.read_bytes() for path in folder.glob("*.png")}


def test_right_code_in_another_style_draws_the_reference_figures(folder):
    mean = solution(
        "mean",
        estimate_mean="""
            from helper import start
            print("noise")
            path = start(w1)
            for k, x in enumerate(samples, start=1):
                path.append(path[-1] - step(np.int64(k)) * (path[-1] - x))
            return tuple(path)
        """,
    )
    files = {
        **all_solutions(),
        "mean.py": mean + "\nwhile True:\n    pass\n",
        "helper.py": "import numpy as np\ndef start(w1):\n    return [np.atleast_1d(w1)]\n",
        "beyond.py": solution("beyond").replace("return np.array(path)", "return np.array(path).tolist()"),
    }
    code, said = plot(folder, files=files)
    assert (code, list(said)) == (0, list(FIGURES))
    assert grader("plot", "--reference", "--to", folder / "reference", cwd=ROOT).returncode == 0
    assert images(folder / "figures").keys() == FIGURES.keys()
    assert images(folder / "figures") == images(folder / "reference")


def test_each_figure_says_what_it_waits_for(folder):
    needs = {name: ", ".join(inspect.signature(draw).parameters) for name, draw in FIGURES.items()}
    assert plot(folder) == (0, {name: f"waiting for {needs[name]}." for name in FIGURES})
    assert not (folder / "figures").exists()


def test_broken_code_costs_its_own_figures_a_message_each(folder):
    files = {
        "mean.py": solution("mean", incremental_mean="while True:\n    pass", estimate_mean="return samples"),
        "robbins_monro.py": solution("robbins_monro", projected_rm="raise ValueError('one\\ntwo')"),
        "gradient_descent.py": solution(
            "gradient_descent", relative_error="print(noisy)", compare_batch_sizes="return {}"
        ),
        "beyond.py": solution("beyond", td_zero="return (1 +* 2)", polyak_average="import os; os._exit(3)"),
    }
    code, said = plot(folder, files=files)
    assert code == 1
    assert images(folder / "figures").keys() == {"tanh_root"}
    for figure, exercise, cause in [
        ("running_mean", "incremental_mean", "never ends"),
        ("jumping_mean", "estimate_mean", "shape (1500,), and should have shape (1501,)"),
        ("cubic", "projected_rm", "ValueError: one two"),
        ("cubic", "projected_rm", "robbins_monro.py:"),
        ("error_and_distance", "relative_error", "returned None"),
        ("batch_sizes", "compare_batch_sizes", "KeyError"),
        ("random_walk", "td_zero", "cannot read this line"),
        ("averaging", "polyak_average", "crashed"),
    ]:
        assert said[figure].startswith(f"fix {exercise} first.")
        assert cause in said[figure]


def test_wrong_values_are_drawn_as_they_are(folder):
    uphill = solution("robbins_monro").replace("w - step(k)", "w + step(k)")
    files = {"robbins_monro.py": uphill, "convergence.py": solution("convergence")}
    code, said = plot(folder, "cubic", "step_sizes", "--to", "a/b", files=files)
    assert code == 0, said
    assert images(folder / "a" / "b").keys() == {"cubic", "step_sizes"}


def test_the_students_own_step_sizes_are_drawn(folder):
    plot(folder, "step_sizes", "tracking", files=all_solutions())
    before = images(folder / "figures")
    cases = "return sp.Piecewise((1, k < 9), (1 / k, True))"
    files = {
        "mean.py": solution("mean", tracking_step="return max(1 / k, 0.09)"),
        "convergence.py": solution("convergence", own_schedule=cases, too_fast_schedule="return 2**-k"),
    }
    assert plot(folder, "step_sizes", "tracking", files=files)[0] == 0
    assert [name for name, image in images(folder / "figures").items() if image == before[name]] == []


def test_a_module_or_exercise_selects_its_figures_among_those_assigned(folder):
    settings = {"settings.toml": 'exercises = ["mean.estimate_mean", "robbins_monro"]'}
    assert list(plot(folder, "mean", "projected_rm", files=settings)[1]) == [
        "jumping_mean",
        "cubic",
        "error_floor",
    ]


@pytest.mark.parametrize(
    ("argument", "message"), [("cubik", "Choose from running_mean, "), ("--reference", "no solutions")]
)
def test_a_request_that_cannot_be_met_gets_one_line(folder, argument, message):
    done = grader("plot", argument, cwd=folder)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert message in line
