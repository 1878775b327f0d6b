"""Results to show on pages, and a phone to show them on."""

import html

from grader.feedback import Comparison, Feedback, Location
from grader.grades import Adjustment, Change, Doubt, StudentResult
from grader.results import ExerciseResult, Override
from grader.submission import FileNote

HOSTILE = (
    "</title></pre></script><img src=x onerror=alert(1)><script>alert(2)</script>\x1b[31m\u202e\udcff{0}"
)
SHOWN = r"<script>alert(2)</script>\x1b[31m\u202e\udcff{0}"
LONG = "W" * 300
PHONE = {"width": 360, "height": 740}


def fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def failed(exercise, **fields):
    return ExerciseResult(exercise, "failed", 0, 3, **fields)


def hostile_student(text):
    line = {"latex": "", "mathml": f"<mi>{html.escape(text)}</mi>", "rule": text, "valid": False}
    feedback = Feedback(
        text, text, Comparison((text,), (text,)), f"    {text}", Location(text, 1, text, text), section=text
    )
    exercises = (
        failed("mean.update_mean", feedback=feedback, output=text, mistake=text, line=1),
        failed("mean.batch_mean", checks=({"title": text, "status": "failed"},), override=Override(1, text)),
        failed("mean.estimate_mean", override=Override(1, text, True)),
        failed("proofs.prove_minimum", exhibit={"kind": "proof", "lines": [line]}),
        ExerciseResult("proofs.optimum", "undecided", None, 1, Feedback(text)),
    )
    return StudentResult(
        text,
        100,
        exercises,
        name=text + "!",
        submitted_at=text,
        late=True,
        files=(FileNote(text, "flagged", text, remedy=text), FileNote(text, "ignored", text)),
        adjustments=(Adjustment("add", 1, text),),
        questions=(Doubt("file", text),),
        history=(Change(text, "seen", text, text, text, by=text, at=text),),
        group=text,
    )
