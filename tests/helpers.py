"""Driving the product as its users do."""

import json
import re
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import psutil
import warm_start

from grader.course import load_course
from grader.intake.student import read_student
from grader.publish.stubs import read_solution

ROOT = Path(__file__).resolve().parent.parent
GRADER = [sys.executable, "-m", "grader"]


def grader(*arguments, command=None, **options):
    """Run the command. A traceback is a failure, whatever the test is about."""
    words = [*map(str, arguments)]
    if warm_start.IS_POSSIBLE and command is None and options.keys() <= {"cwd"}:
        done = warm_start.run(words, options.get("cwd", "."), timeout=300)
    else:
        done = subprocess.run(
            [*(command or GRADER), *words], capture_output=True, encoding="utf-8", timeout=300, **options
        )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def survivors(started):
    """The commands of those of these processes that do not end by themselves. They are killed."""
    left = []
    for process in psutil.wait_procs(started, timeout=3)[1]:
        with suppress(psutil.NoSuchProcess):
            left += [process.cmdline()] if process.status() != psutil.STATUS_ZOMBIE else []
            process.kill()
    return left


def solution(module, **bodies):
    """A module's reference solution, with other bodies for some of its functions."""
    reference = read_solution(load_course(ROOT), module)
    lines = reference.text.split("\n")
    for name in sorted(bodies, key=lambda name: -reference.functions[name].lines.start):
        body = textwrap.dedent(bodies[name]).strip("\n")
        lines[reference.functions[name].lines] = [textwrap.indent(body, "    ")]
    return "\n".join(lines)


def all_solutions():
    return {f"{module}.py": solution(module) for module in load_course(ROOT).modules}


def write_class(folder, students):
    """`students` maps an id to its files, each as text or bytes."""
    for student, files in students.items():
        (folder / student).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            path = folder / student / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_course(page, folder):
    """Write the files that a page of the docs shows."""
    for name, text in re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page.read_text("utf-8"), re.DOTALL):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def work_of(intake, id, choices=()):
    """One student's submission, read as a worker reads it."""
    return read_student(intake.students[id], intake.course, choices)


def all_work(intake):
    return [work_of(intake, id) for id in intake.ids]


def read_results(out):
    """results.json by student id, and each student's exercises by function name."""
    students = json.loads((out / "results.json").read_text("utf-8"))["students"]
    return {
        s["id"]: {**s, "exercises": {e["id"].partition(".")[2]: e for e in s["exercises"]}} for s in students
    }


def grade(folder, students, *options, **run_options):
    """Write a class under `folder`, grade it, and read the results."""
    write_class(folder / "class", students)
    done = grader("grade", folder / "class", "--out", folder / "out", "--seed", 1, *options, **run_options)
    assert done.returncode in (0, 1), done.stderr
    return read_results(folder / "out")


def not_passed(student, module):
    """The names of the module's exercises that did not pass."""
    return {
        name
        for name, exercise in student["exercises"].items()
        if exercise["id"].startswith(f"{module}.") and exercise["status"] != "passed"
    }
