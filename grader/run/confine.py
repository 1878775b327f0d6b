"""Linux confinement: Landlock for files, and seccomp for everything else. Both are allow-lists."""

import ctypes
import errno
import os
import signal
import site
import socket
import stat
import sys
import sysconfig
import termios
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType

import py_landlock as landlock
import pyseccomp as seccomp
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from grader.run.guard import library_folders

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_SCRATCH = _READ | _WRITE | AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR

_SYSCALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 ftruncate getdents64
    stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getcwd chdir
    unlink unlinkat rmdir rename renameat renameat2
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu membarrier exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall pause
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep select pselect6 poll ppoll
    alarm setitimer getitimer pipe pipe2 eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    recvfrom getsockname getpeername
    fchdir statfs fstatfs getrlimit getgroups getpgid getsid getpriority
    getpid getppid gettid getuid geteuid getgid getegid getrusage getrandom uname sysinfo
"""
# These report success and do nothing. Copying a file or keeping a database calls them, to no effect that matters.
_IGNORED_SYSCALLS = "fsync fdatasync flock umask listxattr llistxattr flistxattr"
_NOBODY = 61_357  # an id that no account has
_O_PATH = getattr(os, "O_PATH", 0o10000000)  # Some of conda's builds of Python lack the name.
_INT = 2**32 - 1
_CLONE_THREAD = 0x10000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER, _INSTRUCTION_BYTES = 2, 8
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL and F_DUPFD_CLOEXEC. Other commands can lock a file or direct signals.
_FCNTL_COMMANDS = (0, 1, 2, 3, 1030)
_FCNTL_LOCKS = (6, 7)  # F_SETLK and F_SETLKW


class Landlocked:
    """Rules that the server prepares once, and that each child enters."""

    def __init__(self, scratch: Path, secrets: Iterable[Path]) -> None:
        handled = get_supported_fs(landlock.get_abi_version())
        attributes = landlock.RulesetAttr()
        attributes.handled_access_fs = handled
        self._ruleset = landlock.create_ruleset(attributes)
        rules = [
            *((path, _READ) for path in _readable(secrets)),
            # Imports list this folder. The right reaches down to the names in site-packages, but to no content.
            (Path(sysconfig.get_path("stdlib")), AccessFs.READ_DIR),
            (Path("/etc/ld.so.cache"), _READ),
            (Path(os.devnull), _READ | _WRITE),
            (scratch, _SCRATCH),
        ]
        for path, access in rules:
            if path.exists():
                rule = landlock.PathBeneathAttr()
                rule.allowed_access = access & handled & (handled if path.is_dir() else ~AccessFs.READ_DIR)
                rule.parent_fd = os.open(path, _O_PATH)
                landlock.add_rule(self._ruleset, rule)
                os.close(rule.parent_fd)
        self._seal = _prepare_seal()

    def enter(self) -> None:
        landlock.prctl.set_no_new_privs()
        landlock.restrict_self(self._ruleset, None)
        os.close(self._ruleset)
        self._seal()


class Unprivileged:
    """In Landlock's place, a user who owns nothing but the scratch folder. Only root can become it."""

    def __init__(self, scratch: Path) -> None:
        os.chown(scratch, _NOBODY, _NOBODY)
        scratch.parent.chmod(0o711)
        for prefix in {sys.prefix, sys.base_prefix}:
            if not all(parent.stat().st_mode & stat.S_IXOTH for parent in Path(prefix).parents):
                _import_through_descriptor(prefix)
        self._seal = _prepare_seal()

    def enter(self) -> None:
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
        self._seal()


def _import_through_descriptor(prefix: str) -> None:
    """Keep a Python that lies in root's home importable, without opening that home."""
    shortcut = f"/proc/self/fd/{os.open(prefix, _O_PATH)}"
    packages = [
        vars(module).get("__path__") for module in sys.modules.values() if isinstance(module, ModuleType)
    ]
    for paths in (sys.path, *packages):
        if isinstance(paths, list):
            paths[:] = [
                shortcut + p.removeprefix(prefix) if Path(p).is_relative_to(prefix) else p for p in paths
            ]


class _FilterProgram(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _prepare_seal() -> Callable[[], None]:
    """Gives a function after which a child has only the allowed system calls, and dies with its server.

    The filter is compiled here, once. libseccomp's own `load` would compile it again in every child.
    """
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source:
        with os.fdopen(writing, "wb") as sink:
            syscall_filter().export_bpf(sink)
        code = source.read()
    program = _FilterProgram(len(code) // _INSTRUCTION_BYTES, code)
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]

    def seal() -> None:
        for option, *arguments in (
            (_PR_SET_PDEATHSIG, signal.SIGKILL, 0),
            (_PR_SET_NO_NEW_PRIVS, 1, 0),
            (_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program)),
        ):
            if prctl(option, *arguments, 0, 0):
                raise OSError(ctypes.get_errno(), "cannot filter system calls")

    return seal


def syscall_filter() -> seccomp.SyscallFilter:
    """No network, no new processes, no signals, and no changes to files' owners, modes or times."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EACCES))

    def allow(name: str, *conditions: tuple[int, int, int]) -> None:
        """Each condition is (argument, mask, value)."""
        rules.add_rule(
            seccomp.ALLOW, name, *(seccomp.Arg(i, seccomp.MASKED_EQ, *test) for i, *test in conditions)
        )

    for name in _SYSCALLS.split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Early Landlock lets O_RDONLY | O_TRUNC empty a file that is only readable.
        allow(name, (flags, os.O_TRUNC, 0))
        allow(name, (flags, os.O_ACCMODE, os.O_WRONLY))
        allow(name, (flags, os.O_ACCMODE, os.O_RDWR))
    for name, mode in (("mkdir", 1), ("mkdirat", 2)):
        # The grader must be able to measure and empty every folder.
        allow(name, (mode, 0o700, 0o700))
    for command in _FCNTL_COMMANDS:
        allow("fcntl", (1, _INT, command))
    for name in _IGNORED_SYSCALLS.split():
        rules.add_rule(seccomp.ERRNO(0), name)
    for command in _FCNTL_LOCKS:
        rules.add_rule(seccomp.ERRNO(0), "fcntl", seccomp.Arg(1, seccomp.MASKED_EQ, _INT, command))
    allow("prlimit64", (0, _INT, 0), (2, 2**64 - 1, 0))  # Its own limits, and only to read them.
    # For asyncio: a pair of connected sockets, which can be given no other address.
    allow("socketpair", (0, _INT, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM))
    allow("sendto", (4, 2**64 - 1, 0))
    allow("ioctl", (1, _INT, termios.FIONBIO))
    allow("clone", (0, _CLONE_THREAD, _CLONE_THREAD))
    # Its flags are out of a filter's sight. On this answer, libc falls back to clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return rules


def _readable(secrets: Iterable[Path]) -> Iterator[Path]:
    """Python, the system's shared libraries and the packages loaded so far, less anything secret."""
    packages = {folder.resolve() for folder in library_folders()}
    # Wheels keep their shared libraries beside the package.
    packages |= {bundle for parent in {path.parent for path in packages} for bundle in parent.glob("*.libs")}
    mapped = Path("/proc/self/maps").read_text().split()
    python = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")}
    system = {Path(word).parent for word in mapped if "/libc.so" in word or "/libc-" in word}
    installed = (
        *site.getsitepackages(),
        *site.getsitepackages([sys.base_prefix]),
        site.getusersitepackages(),
    )
    hidden = [path.resolve() for path in secrets]
    for root in {*python, *system, Path(sys.base_prefix, "lib").resolve()}:
        yield from _without(root, [*hidden, *(Path(folder).resolve() for folder in installed)])
    for root in packages:
        yield from _without(root, hidden)


def _without(root: Path, excluded: list[Path]) -> Iterator[Path]:
    """Landlock can only add rights, so a folder with a secret below it is allowed entry by entry."""
    below = [path for path in excluded if path.is_relative_to(root)]
    if not below:
        yield root
    elif root not in below and root.is_dir():
        for entry in root.iterdir():
            if not entry.is_symlink():
                yield from _without(entry, below)
