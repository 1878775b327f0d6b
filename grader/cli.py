"""The `grader` command. Each module of `grader.commands` is one subcommand."""

import argparse
import gc
import importlib
import io
import os
import pkgutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from grader import commands
from grader.course import ARCHIVE, ENGINE, enclosing_root
from grader.errors import MachineError, UserError, running_course_code
from grader.text import visible

_FOR_STUDENTS = ("hint", "plot", "submit", "watch")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # The arrays are tiny, and the parallelism is the grader's own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and syntax trees make many objects that last. By default, they are searched for garbage at every 700th.
    gc.set_threshold(20_000)
    try:
        arguments, extra = _parser().parse_known_args(argv)
        if extra:
            advice = (
                "See its --help."
                if extra[0].startswith("-")
                else "A value with spaces needs quotes around it."
            )
            raise UserError(f"{arguments.command} does not take {' '.join(extra)!r}. {advice}")
        if arguments.command in _FOR_STUDENTS and (script := _handouts_own_script()):
            return _hand_over(script, sys.argv[1:] if argv is None else argv)
        with running_course_code():
            return int(arguments.run(arguments))
    except (UserError, MachineError) as error:
        message = str(error)
    except BrokenPipeError:
        return 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    print("grader:", visible(message), file=sys.stderr)
    return 2


def _handouts_own_script() -> Path | None:
    """The script to run when an instructor tries a handout: only its own engine can read its checks."""
    root, is_instructors_engine = enclosing_root(), (ENGINE / "publish").is_dir()
    return root / "grader.py" if is_instructors_engine and root and (root / ARCHIVE).is_file() else None


def _hand_over(script: Path, argv: Sequence[str]) -> int:
    with subprocess.Popen([sys.executable, script, *argv]) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches that process too, and it says goodbye.
        return process.wait()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="grader", description="Work through a course's exercises, or grade them."
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run)
        command.configure(subparser)
    return parser
