"""How a check says no. A check that returns has passed."""

from grader.feedback import Comparison
from grader.results import Exhibit
from grader.run.calls import Call


class Wrong(Exception):
    """The answer is wrong.

    `cause` tells the student why, without giving the answer. `mistake` is its short English name, which the
    catalogue expects and the class report counts. `evidence`, a text or what `side_by_side` gives, stands above
    the cause, and `credit` is the share of the check's weight that the answer earns all the same.
    """

    def __init__(
        self,
        mistake: str,
        cause: str,
        *,
        evidence: str | Comparison = "",
        exhibit: Exhibit | None = None,
        credit: float = 0.0,
    ) -> None:
        super().__init__(cause)
        self.mistake = mistake
        self.cause = cause
        self.evidence = evidence
        self.exhibit = exhibit
        self.credit = credit
        self.call: Call | None = None
        self.raised = ""  # the name of the exception, if the mistake is only that the code raised it
        self.formula = ""  # the student's, if the evidence quotes it


class Undecided(Exception):
    """The check cannot tell. The instructor is asked to look, and the message says why."""
