"""How long a student waits: for `pytest` on a finished handout, and for `grader watch` after a save.

Both are compared with pytest on one empty test that imports NumPy, SymPy and Hypothesis.
Exits 1 if a target is missed.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from grader.course import load_course
from grader.publish.handout import write_folder

EMPTY_TEST = "import hypothesis, numpy, sympy\n\n\ndef test_nothing():\n    pass\n"
# A student's Python keeps its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
RIGHT, WRONG = "\n# saved {}\n", "\ndef update_mean(w, x, k):\n    return w + (x - w) / (k + {})\n"


def time_pytest(python: str, folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([python, "-m", "pytest"], cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)
    return time.perf_counter() - start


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
            shutil.copy(course.secret / f"{module}.py", handout / "exercises")
        # In turns, so that load hits both alike. The first pair only compiles bytecode.
        pairs = [(time_pytest(python, empty), time_pytest(python, handout)) for _ in range(runs + 1)][1:]
        saves = time_saves(
            python, handout, [text.format(n + 1) for n in range(runs) for text in (RIGHT, WRONG)]
        )
    baseline = median(pair[0] for pair in pairs)
    rows = [
        ("pytest, finished handout", median(pair[1] for pair in pairs), 3.0),
        ("watch, right answer saved", median(saves[::2]), 0.5),
        ("watch, wrong answer saved", median(saves[1::2]), 0.5),
    ]
    print(f"{'pytest, one empty test':28}{baseline:6.2f} s")
    for title, seconds, target in rows:
        print(
            f"{title:28}{seconds:6.2f} s  {seconds / baseline:5.2f} times that (target: at most {target:g})"
        )
    return 0 if all(seconds <= target * baseline for _title, seconds, target in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
