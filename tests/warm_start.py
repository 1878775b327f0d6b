"""Running the `grader` command in a new process that has the engine and its libraries already.

Importing them is half of a short run. Tests that give a `command` or an `env` start Python afresh.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.cli import main

IS_POSSIBLE = sys.platform == "linux"
_IMPORTED = [
    "grader.checks.drawing",
    "grader.pipeline.whole_class",
    "grader.report.terminal",
    "grader.verify",
]


def run(arguments, cwd, timeout):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = context.Process(target=_main, args=(arguments, cwd, dict(os.environ), outputs))
        process.start()
        process.join(timeout)
        if (code := process.exitcode) is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, code, *(path.read_text("utf-8") for path in outputs))


def _main(arguments, cwd, environment, outputs):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    gc.freeze()  # A collection would copy every page that the libraries are on.
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.exit(main(arguments))
