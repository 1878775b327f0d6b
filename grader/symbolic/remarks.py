"""What follows a complete proof. A remark need hold only in some case, as "the gradient is 0 at the mean" does."""

import re

from grader.symbolic.prover import Prover
from grader.symbolic.syntax import Claim

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
# Any other word could set a condition, or deny the statement.
_PLAIN_WORDS = re.compile(
    r"\b(so|hence|thus|therefore|since|because|we|have|get|this|means|which|is|true|the|final(ly)?|answer)\b"
    r"|所以|因此|故|于是|从而|因为|可?得|答案|\W",
    re.IGNORECASE,
)


def is_remark(step: Claim, words: str, claim: Claim, prover: Prover) -> bool:
    """Whether a step with these words beside it is neither impossible, nor a second result for the claim."""

    def holds(relation: str) -> bool:
        statement = step._replace(relation=relation)
        return prover.proves(statement, prover.everything(statement))

    if _PLAIN_WORDS.sub("", words):
        return True
    if step.relation != "=" and holds(_OPPOSITE[step.relation]):
        return False
    is_result = (
        re.search(r"\w", words)
        and step.right != 0
        and (step.relation == "=") == (claim.relation == "=")
        and any(prover.same(step.left, end) for end in (claim.left, claim.right))
    )
    return not is_result or holds({"<": "<=", ">": ">="}.get(step.relation, step.relation))
