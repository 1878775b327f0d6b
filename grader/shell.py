"""Commands that are printed for the instructor to paste."""

import os
import re
import shlex
from pathlib import Path


def command(out: Path, verb: str, *subjects: object, **options: object) -> str:
    """`grader VERB SUBJECTS --OPTIONS --out OUT`, which works from any folder, whatever the words hold.

    An option that is True has no value, and one that is None or False is left out, as is an empty subject.
    """
    words = []
    for name, value in {**options, "out": out.absolute()}.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            words += [f"{option}={value}"] if str(value).startswith("-") else [option, str(value)]
    named = [str(subject) for subject in subjects if subject]
    words = [*words, "--", *named] if any(word.startswith("-") for word in named) else [*named, *words]
    return " ".join(map(quote, ["grader", verb, *words]))


def quote(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    # For PowerShell, which also takes curly quotes for quotes.
    return word if re.fullmatch(r"[\w.:\\/=-]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
