"""A slip: an error that beginners often meet, and what to change."""

import re
from dataclasses import dataclass

from grader.i18n import _

_STRING_OR_COMMENT = re.compile(r"""(?<!\w)[rfb]?("|').*?\1|#.*""")


@dataclass(frozen=True)
class Slip:
    """`error` and `line` are regular expressions, and `advice` must be true whenever both are found.

    `error` is looked for in the error's one line, such as "TypeError: 'int' object is not callable". `line` is
    looked for in the student's line, with its comment dropped and its strings emptied. It may refer to the named
    groups of `error`, and `advice`, which is marked with N_, may use those of both as {fields}.
    `modules` limits the slip to those files of the student's.
    """

    advice: str
    error: str
    line: str = ""
    modules: tuple[str, ...] = ()

    def advice_for(self, error: str, line: str, module: str) -> str | None:
        """The advice in the student's language, if this is the slip that they made."""
        if self.modules and module not in self.modules:
            return None
        code = _STRING_OR_COMMENT.sub(lambda match: '""' if match[1] else "", line).strip()
        facts = f"{' '.join(error.split())}\n{code}"
        found = re.match(rf"(?>.*?(?:{self.error}).*\n).*?(?:{self.line})", facts, re.MULTILINE)
        return _(self.advice, **found.groupdict()) if found else None
