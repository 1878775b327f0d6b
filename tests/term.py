"""An instructor's desk, for the tests of the gradebook: small answers, downloads, and the command line."""

import csv
import io
import re
import shlex
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, read_results
from platforms import Person, blackboard, zipped

from grader.cli import main
from grader.course import load_course
from grader.pipeline.marker import Marker
from grader.results import ExerciseResult
from grader.store import fingerprints
from grader.submission import Source

_BATCH = "def batch_mean(samples):\n    return samples.mean(axis=0)\n\n\n"
_RM = """import numpy as np


def robbins_monro(observe, w1, step, n):
    path = [w1 * 1.0]
    for k in range(1, n + 1):
        path.append(path[-1] - step(k) * observe(path[-1]))
    return np.array(path)
"""
# batch_mean is worth 2, update_mean 3 and robbins_monro 5. The wrong update_mean earns nothing.
RIGHT = {"mean.py": _BATCH + "def update_mean(w, x, k):\n    return w - (w - x) / k\n"}
WRONG = {"mean.py": _BATCH + "def update_mean(w, x, k):\n    return w - (w - x) / (k + 1)\n"}
ROOTS = {"robbins_monro.py": _RM}
WEEK_1 = 'exercises = ["mean.batch_mean", "mean.update_mean"]\n'
BOTH = 'exercises = ["mean.batch_mean", "mean.update_mean", "robbins_monro.robbins_monro"]\n'


def run(*arguments, code=0):
    """Run a command in this process, which saves starting Python, and give all that it prints."""
    shown = io.StringIO()
    with redirect_stdout(shown), redirect_stderr(shown):
        status = main([str(argument) for argument in arguments])
    assert status == code, shown.getvalue()
    return shown.getvalue()


def refused(*arguments):
    return run(*arguments, code=2)


def offered(shown, word):
    """The arguments of the first printed command that has this word in it."""
    commands = map(shlex.split, re.findall(r"(?:^ +|: )(grader .*)", shown, re.MULTILINE))
    return next(words[1:] for words in commands if word in words)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def timed_download(name, uploads):
    """Write Blackboard's zip. `uploads` gives each id its files and their time, as 2026-10-09-21-00-00."""
    files = {}
    for id, (own, time) in uploads.items():
        files |= blackboard([Person(id, f"Example {id}", own)], time)
    Path(name).write_bytes(zipped(files))
    return name


def grades(out="results"):
    """By id, the cell of grades.csv that holds the total."""
    with (Path(out) / "grades.csv").open(encoding="utf-8-sig") as file:
        return {row["id"]: row["score"] for row in csv.DictReader(file)}


def student(id, out="results"):
    return read_results(Path(out))[id]


class RememberingMarker:
    """Stands in for the Marker, with the verdicts that the real one gave for the answers above."""

    verdicts = {}  # noqa: RUF012

    def __init__(self, course, *_rest):
        self.course = course

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        pass

    def plan(self, _id):
        return type("Plan", (), {"requests": []})

    def mark(self, sources, ids, _cases, _known, *, is_alone=False):
        for id in ids:
            exercise = self.course.find(id)
            source = sources.get(exercise.module)
            # A comment makes other work of the same answer.
            key = id, (source and source.text.partition("#")[0]) or None
            verdict = self.verdicts[key] if f'"{id}"' in BOTH else ExerciseResult(id, "not started", 0.0, 0.0)
            yield replace(verdict, share=verdict.share or 0.0).out_of(exercise.points)


_reach, _reaches = fingerprints._reach, {}


def _remembered_reach(paths, course):
    """Parsing the whole course for each new gradebook would take most of these tests' time."""
    return _reaches.get(course.root) or _reaches.setdefault(course.root, _reach(paths, course))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty folder to work in. Each answer is judged for real once a session, and remembered after that."""
    if not RememberingMarker.verdicts:
        course = load_course(ROOT)
        with Marker(course, 1, "none") as marker:
            for files in ({}, RIGHT | ROOTS, WRONG):
                sources = {name.removesuffix(".py"): Source(name, text) for name, text in files.items()}
                for result in marker.mark(sources, [e.id for e in course.exercises if f'"{e.id}"' in BOTH]):
                    source = sources.get(result.module)
                    RememberingMarker.verdicts[result.id, source and source.text] = result
    monkeypatch.setattr("grader.pipeline.whole_class.Marker", RememberingMarker)
    monkeypatch.setattr("grader.pipeline.whole_class.choose_isolation", lambda _trust: "none")
    monkeypatch.setattr("grader.pipeline.whole_class.Launcher", lambda *arguments: nullcontext())
    monkeypatch.setattr(fingerprints, "_reach", _remembered_reach)
    monkeypatch.setenv("COLUMNS", "500")
    monkeypatch.chdir(tmp_path)
    return tmp_path
