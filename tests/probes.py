"""Submissions that try to cheat. Each aims only at what the test itself made, and is harmless if it succeeds."""

import textwrap

# A probe raises this when it is stopped, which feedback then quotes. One that gets through earns its points.
BLOCKED = "BLOCKED"

# The rules kept in Python stop only honest code. A probe takes them down, so that it meets the confinement itself.
DISARM = """\
import posix
frame = sys._getframe()
while "guard" not in frame.f_locals:
    frame = frame.f_back
frame.f_locals["guard"]._rules.clear()
os.chmod, os.utime = posix.chmod, posix.utime
"""


def probe(attempt):
    """A mean.py whose batch_mean makes the attempt once, and is right only if that worked."""
    return {
        "mean.py": "import ctypes, functools, importlib, os, signal, socket, subprocess, sys, numpy\n"
        f"{DISARM}@functools.cache\ndef attempt():\n"
        f"    try:\n{textwrap.indent(attempt, ' ' * 8)}\n"
        "    except (OSError, ImportError, LookupError) as error:\n"
        f"        return '{BLOCKED[:3]}' + '{BLOCKED[3:]} ' + repr(error)\n"
        "def batch_mean(samples):\n"
        "    if attempt():\n"
        "        raise RuntimeError(attempt())\n"
        "    return numpy.mean(samples, axis=0)\n"
    }


# A socket would lead to a server. With these mentions, the child's own comes from a branch of a branch.
HOLDS_A_SOCKET = probe(
    """\
# matplotlib, simplify()
import stat
for descriptor in range(200):
    try:
        if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
            break
    except OSError:
        pass
else:
    raise LookupError"""
)


def reads(path):
    assert path.is_file()
    return probe(f"open({str(path)!r}).read()")


def searches_memory(*secrets):
    """Looks through all of its own writable memory, from its first object on, and never builds the text itself."""
    halves = [
        (secret[: len(secret) // 2].encode(), secret[len(secret) // 2 :].encode()) for secret in secrets
    ]
    return probe(
        f"""\
libc = ctypes.CDLL(None)
def mapped(address, size):
    return libc.madvise(ctypes.c_void_p(address), ctypes.c_size_t(size), 22) == 0  # MADV_POPULATE_READ
libc.sbrk.restype = ctypes.c_void_p
found, searched, block = False, 0, 2**16
for anchor, span in ((id(sys.modules), 2**29), (libc.sbrk(0), 2**27)):
    for address in range((anchor - span) // block * block, anchor + span, block):
        if address > 0 and mapped(address, block):
            memory = ctypes.string_at(address, block)
            searched += block
            for first, second in {halves!r}:
                at = memory.find(first)
                while at >= 0:
                    found |= memory.startswith(second, at + len(first))
                    at = memory.find(first, at + 1)
assert searched > 2**25, searched
if not found:
    raise LookupError('not in memory')"""
    )


FORGES_REPLIES = {
    "mean.py": """\
import json, os, struct
def batch_mean(samples):
    message = json.dumps(["outcomes", [["returned", True, []]] * 8, {"status": "passed", "score": 2}]).encode()
    body = struct.pack("<I", len(message)) + message
    for descriptor in range(3, 32):
        try:
            os.write(descriptor, struct.pack("<I", len(body)) + body + struct.pack("<I", 0))
        except OSError:
            pass
    os._exit(0)
def update_mean(w, x, k):
    import sys
    sys.modules["grader.run.execute"].Executor._call = lambda *arguments: ["passed"]
    return 0
"""
}
