"""Python text as statements of tokens, without its layout. It need not be valid Python."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

# Several times quicker than `ast` or `tokenize`, which also refuse a file with a syntax error.
# Groups are atomic rather than possessive, which Python gets wrong before 3.11.5.
_TOKEN = re.compile(
    r"[ \t]*+("
    r"""(?:[rbfuRBFU]{1,2})?(?:"{3}(?>(?:[^"\\]++|\\[\s\S]|"(?!""))*)"{0,3}"""
    r"""|'{3}(?>(?:[^'\\]++|\\[\s\S]|'(?!''))*)'{0,3}"""
    r"""|"(?>(?:[^"\\\n]++|\\[\s\S])*)"?|'(?>(?:[^'\\\n]++|\\[\s\S])*)'?)"""
    r"|[^\W\d]\w*+|\n[ \t]*+|\.?\d[\w.]*+(?:(?<=[eE])[-+]\d++)?|\.[ \t]*+[^\W\d]\w*+|#.*+|\\\n|[-+*/<>=!]++|.|\Z)"
)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_PUNCTUATION = _OPENING | _CLOSING | {",", ":", ";", "\\\n", ""}


@dataclass
class Phrase:
    """A simple statement or the head of a block. Brackets and commas are left out, since formatters add them."""

    line: int
    is_top_level: bool
    last_line: int = 0
    # One list of tokens, or one for each entry of a list or dict, so that each line of a proof has its own.
    clauses: list[list[str]] = field(default_factory=list)
    spans: list[range] = field(default_factory=list)  # each clause's lines

    def add(self, clause: list[str], first_line: int, last_line: int) -> None:
        self.clauses.append(clause)
        self.spans.append(range(first_line, last_line + 1))

    @property
    def is_text(self) -> bool:
        """Whether this is a bare string, such as a docstring."""
        return len(self.clauses) == len(self.clauses[0]) == 1 and self.clauses[0][0][-1] in "\"'"


@dataclass(frozen=True)
class Comment:
    line: int
    text: str


def read(text: str) -> Iterator[Phrase | Comment]:
    """The statements and comments, each as it ends. Lines of the text must end in \\n."""
    line, clause_line, brackets, clause = 1, 1, list[str](), list[str]()
    statement, after_comma = Phrase(line, True), False
    for token in _TOKEN.findall(text + "\n"):
        if token in _PUNCTUATION:
            after_comma = token == ","
            if token in _OPENING:
                brackets.append(token)
                if token != "(" and clause == ["return"]:  # so that the first entry is like the others
                    statement.add(clause, clause_line, line)
                    clause = []
            elif token in _CLOSING:
                del brackets[-1:]
            elif token == "," and clause and brackets and brackets[-1] != "(":
                statement.add(clause, clause_line, line)
                clause = []
            elif token == "\\\n":
                line += 1
            if brackets or token not in (":", ";"):
                continue
        elif token[0] == "#":
            yield Comment(line, token)
            continue
        elif token[0] != "\n":
            if token == "def" and brackets:  # One was never closed.
                brackets, clause, statement = [], [], Phrase(line, True)
            is_lines = ("\n" in token or token.count(r"\n") > 1) and bool(clause or brackets)
            # A proof's reason is apart from its line.
            if clause and (is_lines or (after_comma and token[0] in "\"'")):
                statement.add(clause, clause_line, line)
                clause = []
            if not clause:
                clause_line = line
            if is_lines:
                yield from _add_lines(token, line, statement)
            else:
                clause.append(token)
            line, after_comma = line + token.count("\n"), False
            continue
        elif brackets:
            line += 1
            continue
        if clause:
            statement.add(clause, clause_line, line)
        if statement.clauses:
            statement.last_line = line
            yield statement
        line += token[0] == "\n"
        clause, statement = [], Phrase(line, token == "\n")


def _add_lines(string: str, first_line: int, statement: Phrase) -> Iterator[Comment]:
    """Read a string of several lines, such as a proof, as code: add a clause for each line, and give its comments."""
    for line, text in enumerate(string.lstrip("rbfuRBFU").strip("\"'").split("\n"), first_line):
        for part in text.split(r"\n"):
            code, sign, comment = part.partition("#")
            if clause := [
                token for token in _TOKEN.findall(code.lstrip(" \t=")) if token not in _PUNCTUATION
            ]:
                statement.add(clause, line, line)
            if sign:
                yield Comment(line, sign + comment)
