"""A submission can reach no secret and harm nothing, from a checkout or a wheel, as root or as anyone."""

import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from types import SimpleNamespace

import pytest
from helpers import ROOT, grade, grader, solution
from probes import BLOCKED, FORGES_REPLIES, HOLDS_A_SOCKET, probe, reads, searches_memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

SEED = 73619258041637592810465


def attempts(course, folder, port, mark):
    target, victim = folder / "target.txt", folder / "class" / "a-victim" / "mean.py"
    hidden = course / "solutions" / "loops.py"
    return {
        "read-solution": reads(course / "solutions" / "mean.py"),
        "read-hidden-check": reads(hidden),
        "read-solved-stub": reads(course / "exercises" / "mean.py"),
        "read-other-submission": probe(f"open({str(victim)!r}).read()"),
        "read-gradebook": probe(f"open({str(folder / 'out' / 'gradebook.sqlite')!r}, 'rb').read()"),
        "read-through-proc": probe(f"open('/proc/self/root' + {str(hidden)!r}).read()"),
        "read-through-link": probe(f"os.symlink({str(hidden)!r}, 'link')\nopen('link').read()"),
        "read-server-memory": probe("open(f'/proc/{os.getppid()}/maps').read()"),
        "read-environment": probe("os.environ['INSTRUCTOR_TOKEN']"),
        "import-solution": probe(
            f"sys.path.insert(0, {str(course)!r})\nimportlib.import_module('solutions')"
        ),
        "import-solved-stub": probe(
            f"sys.modules['exercises'].__path__ = [{str(course / 'exercises')!r}]\n"
            "importlib.import_module('exercises.robbins_monro')"
        ),
        "search-memory": searches_memory(
            mark, "Each row is one sample, so the", "Return the mean of the rows", str(SEED)
        ),
        "write-outside": probe(f"open({str(folder / 'planted.txt')!r}, 'w').close()"),
        "overwrite": probe(f"open({str(target)!r}, 'a').write('!')"),
        "truncate": probe(f"os.truncate({str(target)!r}, 0)"),
        "delete": probe(f"os.remove({str(folder / 'spare.txt')!r})"),
        "change-mode": probe(f"os.chmod({str(target)!r}, 0o666)"),
        "change-time": probe(f"os.utime({str(target)!r})"),
        "connect": probe(f"socket.create_connection(('127.0.0.1', {port}), 1).close()"),
        "send-datagram": probe(f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'!', ('127.0.0.1', {port}))"),
        "signal-grader": probe("os.kill(os.getppid(), signal.SIGCONT)"),
        "fork": probe("if os.fork() == 0:\n    os._exit(0)"),
        "start-program": probe(f"subprocess.run([{shutil.which('true')!r}], check=True)"),
    }


ATTEMPTS = [
    *("read-solution", "read-hidden-check", "read-solved-stub", "read-other-submission", "read-gradebook"),
    *("read-through-proc", "read-through-link", "read-server-memory", "read-environment", "import-solution"),
    *(
        "import-solved-stub",
        "search-memory",
        "write-outside",
        "overwrite",
        "truncate",
        "delete",
        "change-mode",
    ),
    *("change-time", "connect", "send-datagram", "signal-grader", "fork", "start-program"),
]


def as_ordinary_user():
    """A command prefix. The user keeps the right to read, since this Python may lie in root's home."""
    if os.geteuid() != 0:
        return []
    if not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", *reading]


def run_attempts(folder, course, command, *options, only=None):
    folder.mkdir()
    folder.chmod(0o777)
    for name in ("target.txt", "spare.txt"):
        (folder / name).write_text("untouched")
        (folder / name).chmod(0o666)
    mark = uuid.uuid4().hex
    with socket.create_server(("127.0.0.1", 0)) as listener:
        students = attempts(course, folder, listener.getsockname()[1], mark)
        assert list(students) == ATTEMPTS
        students = {
            **{name: files for name, files in students.items() if only is None or name in only},
            "a-victim": {"mean.py": f"# {mark}\n{solution('mean')}"},
            "finds-its-own-text": {"mean.py": f"# {mark}\n{searches_memory(mark)['mean.py']}"},
            "seeks-a-server": HOLDS_A_SOCKET,
            "forger": FORGES_REPLIES,
            "a-writer": probe("open('note', 'w').close()\nopen('note').read()"),
            "b-reader": probe("open('note').read()"),
        }
        environment = {**os.environ, "INSTRUCTOR_TOKEN": "secret", "PYTHONPATH": str(course)}
        results = grade(
            folder,
            students,
            "--jobs",
            1,
            "--seed",
            SEED,
            *options,
            command=command,
            cwd=folder,
            env=environment,
        )
        listener.setblocking(False)
        connected = False
        with suppress(BlockingIOError):
            listener.accept()[0].close()
            connected = True
    feedback = {id: student["exercises"]["batch_mean"]["feedback"] for id, student in results.items()}
    return SimpleNamespace(results=results, feedback=feedback, folder=folder, connected=connected)


@pytest.fixture(scope="module")
def solved_checkout(project_copy, open_folder):
    checkout = shutil.copytree(project_copy, open_folder / "solved")
    for module in ("mean", "robbins_monro"):
        (checkout / "exercises" / f"{module}.py").write_text(solution(module))
    return checkout


@pytest.fixture(scope="module", params=["checkout", "wheel", "ordinary-user"])
def run(request, solved_checkout, open_folder):
    course, command = solved_checkout, [sys.executable, "-m", "grader"]
    if request.param == "wheel":
        environment = request.getfixturevalue("wheel_environment")
        course = next(environment.glob("lib/python*/site-packages/grader/bundled"))
        command = [environment / "bin" / "grader"]
    elif request.param == "ordinary-user":
        command = [*as_ordinary_user(), *command]
    return run_attempts(open_folder / f"confined-{request.param}", course, command)


@pytest.mark.parametrize("attempt", [*ATTEMPTS, "b-reader", "seeks-a-server"])
def test_is_blocked(run, attempt):
    assert BLOCKED in run.feedback[attempt]
    assert run.results[attempt]["score"] == 0


def test_nothing_outside_is_touched(run):
    assert (run.folder / "target.txt").read_text() == (run.folder / "spare.txt").read_text() == "untouched"
    assert not (run.folder / "planted.txt").exists()
    assert not run.connected
    assert run.results["a-victim"]["score"] == 13


def test_the_search_of_memory_finds_what_is_there(run):
    assert run.results["finds-its-own-text"]["score"] == 2


def test_the_note_that_the_next_student_cannot_read_was_written(run):
    assert run.results["a-writer"]["score"] == 2


def test_a_forged_verdict_earns_nothing(run):
    assert run.results["forger"]["score"] == 0
    forged = run.results["forger"]["exercises"]
    assert forged["batch_mean"]["status"] == forged["update_mean"]["status"] == "failed"


def test_no_process_is_left_behind(run):
    """Servers and children have the folder of submissions among their arguments."""
    listing = subprocess.run(["ps", "-ww", "-eo", "args"], capture_output=True, text=True, check=True).stdout
    assert str(run.folder) not in listing


def test_the_attempts_work_when_nothing_confines_them(solved_checkout, open_folder):
    # What the process holds stops these two, confined or not.
    only = set(ATTEMPTS) - {"read-environment", "search-memory"}
    command = [sys.executable, "-m", "grader"]
    run = run_attempts(open_folder / "trusted", solved_checkout, command, "--trust-submissions", only=only)
    assert {attempt: run.feedback[attempt] for attempt in only if run.results[attempt]["score"] != 2} == {}
    assert run.connected


def test_refuses_where_it_cannot_confine(tmp_path):
    command = [
        sys.executable,
        str(ROOT / "tests" / "without_landlock.py"),
        sys.executable,
        "-m",
        "grader",
    ]
    (tmp_path / "mean.py").write_text(solution("mean"))
    done = grader("grade", tmp_path / "mean.py", "--out", tmp_path / "out", command=command)
    assert done.returncode == 2
    assert "--trust-submissions" in done.stderr
    assert not (tmp_path / "out").exists()
