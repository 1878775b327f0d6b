"""A change that an instructor or an assistant made, in words."""

from grader.grades import Change

# By kind: how to say that it was made, and that it was withdrawn.
_WORDS = {
    "override": ("Set {subject} to {value}", "Removed the override of {subject}"),
    "add": ("Added {value} to the total", "Withdrew an addition"),
    "scale": ("Multiplied the total by {value}", "Withdrew a factor"),
    "time": ("Set the time of submission to {value}", "Withdrew the time of submission"),
    "seen": ("Looked at {subject}", "Reopened {subject}"),
    "choice": ("Chose {subject} to be graded", "Withdrew the choice of {subject}"),
    "enrolled": ("Added them to the class", "Withdrew their place in the class"),
    "id": ("Gave their work to {value}", "Gave their work back to them"),
    "left out": ("Left them out", "Brought them back"),
}


def describe_change(change: Change) -> str:
    """Such as "Set mean.batch_mean to 2 of 3 (was 1)"."""
    made, withdrawn = _WORDS[change.kind]
    value = _spelled(change.value)
    if change.kind == "override" and change.maximum is not None:
        value += f" of {_spelled(change.maximum)}"
    text = (withdrawn if change.value is None else made).format(
        subject=change.subject or "the total", value=value
    )
    if "{value}" in made and change.replaced is not None:
        text += f" (was {_spelled(change.replaced)})"
    return text


def _spelled(value: float | str | None) -> str:
    return f"{value:.10g}" if isinstance(value, int | float) else str(value)
