"""How `grader grade` scales, and what each other command costs.

python -m benchmarks.commands [--small 200] [--large 2000]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.classes import Work, make_class, write_files
from benchmarks.measure import heading, measure
from grader.course import load_course
from grader.publish.stubs import read_solution

GRADER = [sys.executable, "-m", "grader"]
# The main process is the only stage that does not spread over the cores.
REPORTING_OWN_TIME = (
    "import sys, time, pathlib; from grader.cli import main; main(sys.argv[1:]);"
    "pathlib.Path('serial').write_text(str(time.process_time()))"
)
ON_A_GRADEBOOK = {
    "`grader override`": "override example-0000 --score 1 --reason Oral",
    "`grader adjust`": "adjust example-0000 --add 1 --reason Bonus",
    "`grader import`, a score for everyone": "import marks.csv",
    "`grader grade`, with a new `out_of`": "grade --settings policy.toml",
    # Last, since every later change would pack the feedback again.
    "`grader export --feedback`": "export --feedback",
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--small", type=int, default=200)
    parser.add_argument("--large", type=int, default=2000)
    arguments, course = parser.parse_args(), load_course()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def show(name: str, *command: str, count: int = 1) -> None:
            print(measure([[*GRADER, *command]], folder).row(name, count), flush=True)

        print(heading("`grader grade`"))
        serial = []
        for size in (1, arguments.small, arguments.large):
            for id, work in make_class(course, size, seed=size):
                write_files(folder / f"class-{size}" / id, work)
            grade = ["grade", f"class-{size}", "--out", f"out-{size}"]
            cost = measure([[sys.executable, "-c", REPORTING_OWN_TIME, *grade]], folder)
            print(cost.row("A first run", size), flush=True)
            own = float((folder / "serial").read_text())
            serial.append(
                f"Of {size}: {1000 * own / size:.1f} ms each in the main process, {own / cost.cpu:.1%} of all."
            )
            show("A second run, with nothing changed", *grade, count=size)
        for name, body in (("loops", "while True:\n    pass"), ("sleeps", "__import__('time').sleep(1000)")):
            functions = {module: read_solution(course, module).functions for module in course.modules}
            stuck = {
                m: [functions[m][e.name].source(body) for e in course.modules[m]] for m in course.modules
            }
            write_files(folder / name, Work(stuck))
            show(f"Every function {name} for ever", "grade", name, "--out", f"out-{name}")

        print(heading("Command"))
        print(measure([[sys.executable, "-c", "import sympy"]], folder).row("Importing SymPy, for scale"))
        for command in (["--help"], ["handout", "handout"], ["notebooks", "nb"], ["gradescope"], ["verify"]):
            show(f"`grader {command[0]}`", *command)
        show("`grader replay`", "replay", "example-0000", "--out", "out-1")
        (folder / "policy.toml").write_text("out_of = 10")
        for size in (1, arguments.large):
            rows = (f"example-{number:04},update_mean,1,Marked by hand" for number in range(size))
            (folder / "marks.csv").write_text("\n".join(["id,exercise,score,reason", *rows]))
            for name, line in ON_A_GRADEBOOK.items():
                show(f"{name}, {size} in all", *line.split(), "--out", f"out-{size}")

        nbgrader = [sys.executable, "-m", "nbgrader"]
        measure([[*nbgrader, "generate_assignment", course.name]], folder / "nb")
        for size in (1, 20):
            for student in sorted((folder / f"class-{arguments.small}").iterdir())[:size]:
                target = folder / "nb/submitted" / student.name / course.name
                shutil.copytree(student, target, dirs_exist_ok=True)
            cost = measure([[*nbgrader, "autograde", "--force", course.name]], folder / "nb")
            print(cost.row("`nbgrader autograde`, with our configuration", size))
    print("", *serial, sep="\n")


if __name__ == "__main__":
    main()
