"""What a student is told when their code raises or is stopped, and how their formula was read."""

import re
from collections.abc import Mapping

import sympy as sp

from grader import mistakes
from grader.checks import Wrong
from grader.course import Course
from grader.feedback import Location
from grader.i18n import N_, _
from grader.judge import runtime_slips, syntax_slips
from grader.run.limits import MAX_OUTPUT, MEMORY_BYTES
from grader.run.runner import Place, Stopped
from grader.submission import Source
from grader.symbolic.typeset import text

_STUB_LINE = re.compile(r"raise NotImplementedError(\(\))?\s*(#.*)?")
_FORBIDDEN = {
    "process": (
        N_("starts a process"),
        N_("Answers may not start or signal other processes. Threads are fine."),
    ),
    "network": (N_("uses the network"), N_("Answers may not use the network.")),
    "write": (
        N_("writes elsewhere"),
        N_("Answers may write files only beside their own, in the current folder or with tempfile."),
    ),
    "read": (
        N_("reads elsewhere"),
        N_(
            "Answers may read only the files that are handed in. Put the file beside your code, and open it by name."
        ),
    ),
}


def locate(place: Place | None, sources: Mapping[str, Source]) -> Location | None:
    if place is None or place.module not in sources:
        return None
    return Location.of(sources[place.module], place.line, place.text)


def explain_error(course: Course, kind: str, message: str, place: Place | None) -> Wrong:
    error = f"{kind}: {message}" if message else kind
    match kind:
        case "SyntaxError":
            cause = _("Python cannot read this line. {error}", error=error)
            return Wrong(mistakes.SYNTAX_ERROR, cause + _advice(course, error, place))
        case "NotAllowed":
            cause = _(
                "{module} is not available in grading. Use the standard library, your own files, or {libraries}.",
                module=message,
                libraries=", ".join(course.libraries),
            )
            return Wrong("library not allowed", cause)
        case "Forbidden" if message in _FORBIDDEN:
            return Wrong(_FORBIDDEN[message][0], _(_FORBIDDEN[message][1]))
        case "LeftOut":
            reason, _space, detail = message.partition(" ")
            stop = explain_stop(Stopped(reason, detail=detail))
            return Wrong(
                stop.mistake, f"{stop.cause}\n{_('So this line was left out, but your answer needs it.')}"
            )
        case "NotImplementedError" if place and _STUB_LINE.fullmatch(place.text):
            return Wrong("unfinished", _("This line of the stub is still there. Replace it with your code."))
        case "SystemExit":
            return Wrong("exits", _("Your code called exit(). A function should return its result."))
        case "EOFError":
            return Wrong(
                "waits for input", _("Your code asked for input. All that it needs is in its arguments.")
            )
        case "RecursionError":
            return Wrong(mistakes.ENDLESS_RECURSION, _("Your code kept calling itself and never stopped."))
    cause = _("Your code raised {error}", error=error) + _advice(course, error, place)
    wrong = Wrong(f"raises {kind}", cause)
    wrong.raised = kind
    return wrong


def _advice(course: Course, error: str, place: Place | None) -> str:
    """A further line that says what to change, if the error is a known slip."""
    own = course.load("exercises.slips").SLIPS if (course.code / "slips.py").exists() else []
    line, module = (place.text, place.module) if place else ("", "")
    found = (
        slip.advice_for(error, line, module) for slip in (*own, *syntax_slips.SLIPS, *runtime_slips.SLIPS)
    )
    return next((f"\n{advice}" for advice in found if advice), "")


def echo_formula(wrong: Wrong, answer: object) -> None:
    """Add what was returned, as it was read: 1/k**1/2 is not what its author meant."""
    if answer is None:
        wrong.evidence = _("It returned None. Is a return statement missing?")
    if not (isinstance(answer, sp.Expr) and isinstance(wrong.evidence, str)):
        return
    if wrong.formula != text(answer):
        echo = _("Python read your formula as {formula}", formula=text(answer))
        wrong.evidence = f"{echo}\n{wrong.evidence}".rstrip()


def explain_stop(stop: Stopped) -> Wrong:
    match stop.reason:
        case "time":
            cause = _(
                "Your code did not finish within the time limit of {seconds} seconds. Is there a loop that never ends?",
                seconds=stop.detail,
            )
            return Wrong(mistakes.NEVER_ENDS, cause)
        case "memory":
            return Wrong(
                mistakes.OUT_OF_MEMORY,
                _("Your code used more than {size} MB of memory.", size=MEMORY_BYTES >> 20),
            )
        case "output":
            cause = _(
                "Your code printed more than {size} MB of output, and was stopped.", size=MAX_OUTPUT // 10**6
            )
            return Wrong(mistakes.FLOODS_THE_OUTPUT, cause)
        case "disk":
            return Wrong(mistakes.FILLS_THE_DISK, _("Your code wrote too much to files, and was stopped."))
        case "size":
            return Wrong("result too large", _("The result is far too large to be the answer."))
        case "crashed":
            return Wrong(
                mistakes.CRASHES,
                _("Your code crashed or ended the Python process ({detail}).", detail=stop.detail),
            )
    return Wrong(
        "unreadable result", _("The result could not be read. Return plain numbers, arrays or expressions.")
    )
