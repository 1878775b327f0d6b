"""The oracle of test_styles.py: each folder's answers are imported by Python alone, and given the public checks."""

import importlib
import json
import multiprocessing
import os
import sys
import warnings
from pathlib import Path

import matplotlib

from grader.course import load_course
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, make_plan
from grader.run.local import FunctionRunner


def check(folder, plans, answer):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.path[:0] = [str(folder)]
    sys.path.append(str(folder / "exercises"))
    (folder / "exercises" / "__init__.py").touch()
    notation = sys.modules["notation"] = sys.modules.pop("exercises").notation
    importlib.import_module("exercises").notation = notation
    sys.setrecursionlimit(10_000)
    statuses = {}
    for plan in plans:
        module = importlib.import_module(f"exercises.{plan.exercise.module}")
        (result,) = judge_all([plan], FunctionRunner(getattr(module, plan.exercise.name)))
        statuses[result.id] = result.status
    answer.send(statuses)
    os._exit(0)


def main(homes):
    matplotlib.use("Agg")
    importlib.import_module("matplotlib.pyplot")
    warnings.simplefilter("ignore")
    course, context, verdicts = load_course(), multiprocessing.get_context("fork"), {}
    plans = {
        exercise.id: make_plan(course, exercise, HOME_SEED, hidden=False) for exercise in course.exercises
    }
    for name, ids in json.loads((homes / "wanted.json").read_text()).items():
        ours, theirs = context.Pipe(duplex=False)
        context.Process(target=check, args=(homes / name, [plans[id] for id in ids], theirs)).start()
        theirs.close()
        verdicts[name] = ours.recv()
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
