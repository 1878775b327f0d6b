"""For test_styles.py: what `pytest`, `watch` and `submit` all run, on each folder in turn, in one warm process."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from grader.course import load_course
from grader.run.launch import Launcher
from grader.student.checker import Checker
from grader.student.work import read_work


def main(homes):
    course, verdicts = load_course(), {}
    checker = Checker(course)
    with Launcher(course, "none") as launcher:
        for name in json.loads((homes / "wanted.json").read_text()):
            checker.results = {}
            results = checker.check_all(
                launcher, read_work(replace(course, root=homes / name)), again_soon=True
            )
            verdicts[name] = {result.id: result.status for result in results}
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
