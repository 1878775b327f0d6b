"""What student code may use."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

try:
    import resource
except ImportError:  # on Windows
    resource = None  # type: ignore[assignment]

CHECK_SECONDS = 2.0
# Plotting inside a function is allowed, and is far slower than the function itself.
PLOTTING_FACTOR = 5
# For all the top-level statements of a module together. Each alone has a check's time.
LOAD_SECONDS = 20.0
MEMORY_BYTES = 512 * 2**20
# Recursion is a fair way to write a loop.
RECURSION_DEPTH = 10_000
MAX_OUTPUT = 50 * 10**6
KEPT_OUTPUT = 4000
FILE_BYTES = 16 * 2**20
SCRATCH_BYTES = 64 * 2**20
SCRATCH_ENTRIES = 1000
OPEN_FILES = 32
# A child that gets no processor for this long is the machine's fault.
STALL_SECONDS = 300.0

_SIZES = Path("/proc/self/statm")


def limit_resources() -> None:
    """Cap this process permanently. Called in the child, before student code loads. It works only on Linux."""
    if ceiling := _memory_ceiling():
        for kind, limit in (
            (resource.RLIMIT_AS, ceiling),
            (resource.RLIMIT_FSIZE, FILE_BYTES),
            (resource.RLIMIT_NOFILE, OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            _lower(kind, limit, for_good=True)


@contextmanager
def limited_memory() -> Iterator[None]:
    """Cap the judge's memory while it reads one reply."""
    if ceiling := _memory_ceiling():
        before = _lower(resource.RLIMIT_AS, ceiling, for_good=False)
    try:
        yield
    finally:
        if ceiling:
            resource.setrlimit(resource.RLIMIT_AS, before)


def _memory_ceiling() -> int | None:
    if resource is None:
        return None
    try:
        return int(_SIZES.read_bytes().split()[0]) * resource.getpagesize() + MEMORY_BYTES
    except OSError:
        return None


def _lower(kind: int, limit: int, *, for_good: bool) -> tuple[int, int]:
    """Lower a resource limit, unless it is lower already. Gives the soft and hard limits as they were."""
    soft, hard = resource.getrlimit(kind)
    limit = limit if soft == resource.RLIM_INFINITY else min(limit, soft)
    resource.setrlimit(kind, (limit, limit if for_good else hard))
    return soft, hard


def scratch_is_full(scratch: Path, open_files: Iterable[os.stat_result]) -> bool:
    """Whether a child is past the limits on files. Those that it has deleted but holds open count too."""
    size = sum(file.st_size for file in open_files if stat.S_ISREG(file.st_mode) and not file.st_nlink)
    entries, folders = 0, [str(scratch)]
    while folders and entries <= SCRATCH_ENTRIES:
        with suppress(OSError), os.scandir(folders.pop()) as listing:
            for entry in listing:
                size, entries = size + entry.stat(follow_symlinks=False).st_size, entries + 1
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return size > SCRATCH_BYTES or entries > SCRATCH_ENTRIES
