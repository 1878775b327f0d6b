"""The two ways to come by a child: from the servers of `server.py`, or as a new process where there is no fork."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

Libraries = tuple[str, ...]
# Starts a fresh process on `server.main`, given its standard input and output and the libraries to load in full.
Spawn = Callable[[Any, int, Libraries], "subprocess.Popen[bytes]"]

_SPARES = 2
_PATIENCE = 2  # seconds for a server to end


@dataclass(frozen=True)
class Child:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    # Ends it, and gives its exit code, or None if it went down with its server.
    reap: Callable[[], int | None]


class Forks:
    """Has a server for each set of libraries. A server or a trunk that has died is replaced."""

    def __init__(self, spawn: Spawn, scratch: Path, twin: Self | None) -> None:
        """It uses the trunk of its `twin`, if it has one."""
        self._spawn, self._scratch = spawn, scratch
        self._servers: dict[Libraries, socket.socket] = {}
        self._trunk: socket.socket = twin._trunk.dup() if twin else self._start_trunk()

    def prepare(self, libraries: Libraries) -> None:
        # If it fails, `start` finds out.
        with suppress(OSError):
            self._server(libraries)

    def start(self, libraries: Libraries) -> Child:
        server = self._server(libraries)
        (child_reads, requests), (replies, child_writes) = os.pipe(), os.pipe()
        streams = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            pid = _ask(server, ["start"], child_reads, child_writes)
        except OSError:
            self._servers.pop(libraries).close()
            raise
        finally:
            os.close(child_reads)
            os.close(child_writes)

        def reap() -> int | None:
            try:
                return _ask(server, ["end", pid])
            except OSError:
                kill(pid)
                return None

        return Child(pid, *streams, partial(kill, pid), reap)

    def close(self) -> None:
        """Have the servers end their children and themselves, and wait for that."""
        self._trunk.close()
        servers = list(self._servers.values())
        for server in servers:
            with suppress(OSError):
                server.shutdown(socket.SHUT_WR)
        for server in servers:
            with server, suppress(OSError):
                server.settimeout(_PATIENCE)
                server.recv(32)

    def _start_trunk(self) -> socket.socket:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._spawn(theirs, subprocess.DEVNULL, ())
        return ours

    def _server(self, libraries: Libraries) -> socket.socket:
        if libraries not in self._servers:
            self._servers[libraries], theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                request = [libraries, str(self._scratch)]
                try:
                    tell(self._trunk, request, theirs.fileno())
                except ConnectionError:
                    self._trunk.close()
                    self._trunk = self._start_trunk()
                    tell(self._trunk, request, theirs.fileno())
        return self._servers[libraries]


class Spares:
    """Keeps processes that are getting ready to be the next children."""

    def __init__(self, spawn: Spawn, end: Callable[["subprocess.Popen[bytes]"], int]) -> None:
        self._spawn, self._end = spawn, end
        self._spares: list[subprocess.Popen[bytes]] = []
        self._preloaded: Libraries = ()
        self.prepare(())

    def prepare(self, libraries: Libraries) -> None:
        while self._spares and libraries != self._preloaded:
            self._end(self._spares.pop())
        self._preloaded = libraries
        while len(self._spares) < _SPARES:
            self._spares.append(self._spawn(subprocess.PIPE, subprocess.PIPE, libraries))

    def start(self, libraries: Libraries) -> Child:
        self.prepare(libraries)
        process = self._spares.pop(0)
        self.prepare(libraries)
        assert process.stdin and process.stdout
        return Child(process.pid, process.stdin, process.stdout, process.kill, partial(self._end, process))


def tell(server: socket.socket, request: list[Any], *descriptors: int) -> None:
    socket.send_fds(server, [json.dumps(request).encode()], descriptors)


def _ask(server: socket.socket, request: list[Any], *descriptors: int) -> int:
    tell(server, request, *descriptors)
    if not (answer := server.recv(32)):
        raise OSError("the fork server has died")
    return int(answer)


def kill(pid: int) -> None:
    """A negative id means that process's whole group."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
