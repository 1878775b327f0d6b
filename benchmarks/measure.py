"""What a command costs, with all the processes that it starts."""

import os
import subprocess
import sysconfig
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float  # the peak of the processes' summed proportional set sizes, sampled

    def row(self, name: str, count: int = 1) -> str:
        return (
            f"| {name} | {count} | {self.wall / count:.3f} | {self.cpu / count:.3f} | {self.megabytes:.0f} |"
        )


def heading(title: str) -> str:
    return f"\n| {title} | Count | Wall s, each | CPU s, each | Peak MB |\n|---|--:|--:|--:|--:|"


def measure(
    commands: Iterable[Command], folder: Path, environment: Mapping[str, str] = {}, check: bool = True
) -> Cost:
    """Runs the commands one after another."""
    peak, finished = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        pause = 0.02
        while not finished.wait(pause):
            pause = min(1.2 * pause, 0.37)
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_full_info().pss for p in psutil.Process().children(recursive=True))
                )

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    # nbgrader runs `alembic` by name, which fails if this Python's environment is not activated.
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT), **environment}
    before, start = _busy_seconds(), time.perf_counter()
    for command in commands:
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if check and done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    wall, cpu = time.perf_counter() - start, _busy_seconds() - before
    finished.set()
    sampler.join()
    return Cost(wall, cpu, peak / 2**20)


def _busy_seconds() -> float:
    """Of the whole machine, which must be otherwise idle. A process's own count misses orphaned descendants."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
