"""How long a student waits: for `pytest` on a finished handout, and for `grader watch` after a save.

`pytest` is compared with pytest on one empty test that imports NumPy, SymPy and Hypothesis. It remembers passes, so
it is timed both after an edit of each module and with nothing remembered. Exits 1 if a target is missed.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from grader.course import load_course
from grader.publish.handout import write_folder
from grader.publish.stubs import read_solution

PYTEST_RATIO, WATCH_SECONDS = 1.3, 0.2
BASELINE = "pytest, one empty test"
EMPTY_TEST = "import hypothesis, numpy, sympy\n\n\ndef test_nothing():\n    pass\n"
# A student's Python keeps its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
RIGHT, WRONG = "\n# saved {}\n", "\ndef update_mean(w, x, k):\n    return w + (x - w) / (k + {})\n"


def time_pytest(python: str, folder: Path, *options: str) -> float:
    command, start = [python, "-m", "pytest", *options], time.perf_counter()
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)
    return time.perf_counter() - start


def time_round(python: str, empty: Path, handout: Path, modules: Iterable[str]) -> dict[str, float]:
    """One of each measurement of pytest, so that load hits all alike."""
    seconds = {
        BASELINE: time_pytest(python, empty),
        "pytest, nothing remembered": time_pytest(python, handout, "--cache-clear"),
    }
    for module in modules:
        with (handout / "exercises" / f"{module}.py").open("a") as file:
            file.write("# edited\n")
        seconds[f"pytest, {module}.py edited"] = time_pytest(python, handout)
    return seconds


def time_saves(python: str, handout: Path, endings: list[str]) -> list[float]:
    """From saving mean.py with each ending to the last line of the answer."""
    path = handout / "exercises" / "mean.py"
    finished, seconds = path.read_text("utf-8"), []
    command = [python, "-m", "grader", "watch"]
    with subprocess.Popen(command, cwd=handout, env=ENVIRONMENT, stdout=subprocess.PIPE) as watch:
        assert watch.stdout
        answers = (line for line in watch.stdout if b"Ctrl+C" in line)
        try:
            next(answers)
            for ending in endings:
                time.sleep(1)
                start = time.perf_counter()
                path.write_text(finished + ending, "utf-8")
                next(answers)
                seconds.append(time.perf_counter() - start)
        finally:
            watch.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="of each measurement; the median counts")
    parser.add_argument("--python", default=sys.executable, help="of the environment to measure in")
    arguments = parser.parse_args()
    python, runs, course = arguments.python, arguments.runs, load_course()
    with tempfile.TemporaryDirectory() as temporary:
        empty, handout = Path(temporary, "empty"), Path(temporary, "handout")
        empty.mkdir()
        (empty / "test_nothing.py").write_text(EMPTY_TEST)
        write_folder(course, handout)
        for module in course.modules:
            (handout / "exercises" / f"{module}.py").write_text(read_solution(course, module).text, "utf-8")
        # The first round only unpacks the archive and compiles bytecode.
        rounds = [time_round(python, empty, handout, course.modules) for _ in range(runs + 1)][1:]
        saves = time_saves(
            python, handout, [text.format(n + 1) for n in range(runs) for text in (RIGHT, WRONG)]
        )
    pytests = {title: median(seconds[title] for seconds in rounds) for title in rounds[0]}
    watches = {
        "watch, right answer saved": median(saves[::2]),
        "watch, wrong answer saved": median(saves[1::2]),
    }
    met = {title: seconds <= PYTEST_RATIO * pytests[BASELINE] for title, seconds in pytests.items()}
    met |= {title: seconds <= WATCH_SECONDS for title, seconds in watches.items()}
    for title, seconds in (pytests | watches).items():
        ratio = seconds / pytests[BASELINE]
        print(f"{title:36}{seconds:6.2f} s {ratio:6.2f} times the first{'' if met[title] else '  MISSED'}")
    print(f"Targets: pytest at most {PYTEST_RATIO} times the first, watch at most {WATCH_SECONDS} s.")
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
