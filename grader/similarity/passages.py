"""A student's code as passages, and each passage as marks that renaming and reformatting leave the same."""

import builtins
import keyword
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from grader.similarity.tokens import Comment, Phrase, read
from grader.statements import source_lines

# A hash of something that was written, with its size in the last byte. A size is roughly a number of tokens.
Mark = int
MARK_LIMIT = 1 << 56

LONGEST_FILE = 100_000  # characters that are read
_TOKEN_LENGTH = 3  # characters, on average
_SHORTEST_COMMENT = 4  # words
_FIXED_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])
_IDLE = frozenset(["import", "from", "pass", "raise", "else"])  # statements that say nothing of their author
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.
# The cell that sets up a lesson's notebook, and those that check an answer or draw a figure.
_NOTEBOOK_CELL = re.compile(r"(?m)^(?:#.*\nimport sys\n(?:.*\n){0,6}lesson = Lesson\(.*|lesson\.\w+\(.*)")

# Signatures and imports count for nothing, and are most of a file's tokens. Only their first words are read.
_UNREAD = re.compile(
    r"""(\ndef \w++|\nfrom|\nimport)\b(?>(?:[^\n()#:;'"]++|\((?>(?:[^()#'"]|\(\)){0,1000})\))*)"""
)


class Passage(NamedTuple):
    """A function, a class, or the statements between two of those."""

    source: str  # its key among the sources, which is mostly a module's name
    exercise: str  # its id, or empty for a helper or trial code
    first_line: int  # of an exercise's function, the one after its docstring
    last_line: int
    shape: Mark  # of all its lines, in any order
    wording: Mark  # the same with the author's own names
    text: Mark  # of an answer just as it was typed, or 0
    lines: Sequence[Mark]
    comments: Sequence[Mark]
    mistake: Mark = 0  # how a wrong answer behaves


@dataclass
class _Block:
    name: str  # of the function or class
    first_line: int
    last_line: int
    clauses: list[list[str]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


def mark(text: str, size: int) -> Mark:
    digest = blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) << 8 | min(size, 255)


def size(mark: Mark) -> int:
    return mark & 255


def find_passages(
    text: str, module: str, exercises: Collection[str], vocabulary: frozenset[str], given: Collection[Mark]
) -> Iterator[tuple[str, Passage]]:
    """Each passage after its function's name. `vocabulary` is the names that a copier cannot change."""
    text = "\n".join(source_lines(text[:LONGEST_FILE]))
    text = _NOTEBOOK_CELL.sub(lambda cell: "\n" * cell[0].count("\n"), text)
    typed = text.split("\n")
    text = _UNREAD.sub(lambda found: found[1] + "(" + "\n" * found[0].count("\n", 1) + ")", "\n" + text)[1:]
    for block in _blocks(text, exercises):
        marks = [_line_mark(tuple(clause), vocabulary) for clause in block.clauses]
        lines = sorted(set(marks).difference(given))
        comments = sorted({m for m in map(comment_mark, block.comments) if m and m not in given})
        if lines or comments:
            length = sum(map(size, lines))
            wording = " ".join(token for clause in block.clauses for token in clause).replace("'", '"')
            exercise = f"{module}.{block.name}" if block.name in exercises else ""
            body = "\n".join(typed[block.first_line - 1 : block.last_line]).strip()
            whole = (
                mark(f"{exercise}{lines}", length),
                mark(exercise + wording, length),
                mark(f"{exercise}\n{body}", len(body) // _TOKEN_LENGTH) if exercise else 0,
            )
            yield (
                block.name,
                Passage(module, exercise, block.first_line, block.last_line, *whole, lines, comments),
            )


def comment_mark(text: str) -> Mark:
    """0 if it is too short to tell anything. Letter case and punctuation do not count."""
    words = _WORD.findall(text.casefold())
    is_magic = text.startswith(("# %", "# !"))  # A notebook's commands become comments.
    return 0 if is_magic or len(words) < _SHORTEST_COMMENT else mark(" ".join(["#", *words]), 3 * len(words))


def lines_with(marks: Collection[Mark], text: str, vocabulary: frozenset[str]) -> Iterator[int]:
    """The lines of the text that have any of these marks, counted from 0."""
    for item in read(text):
        if isinstance(item, Comment):
            yield from [item.line - 1] * (comment_mark(item.text) in marks)
        elif item.is_text:
            yield from (
                range(item.line - 1, item.last_line) if comment_mark(item.clauses[0][0]) in marks else ()
            )
        else:
            for clause, lines in zip(item.clauses, item.spans, strict=True):
                if _line_mark(tuple(clause), vocabulary) in marks:
                    yield from (line - 1 for line in lines)


def _blocks(text: str, exercises: Collection[str]) -> list[_Block]:
    blocks = [_Block("", 1, 1)]
    waiting: list[Comment] = []  # They belong with the statement that comes next, or that they stand in.
    for item in read(text):
        if isinstance(item, Comment):
            waiting.append(item)
            continue
        first, block = item.clauses[0], blocks[-1]
        name = first[1] if first[0] in ("def", "class") and first[1:] else ""
        if item.is_top_level and (name or block.name):
            blocks.append(block := _Block(name, item.line, item.line))
        # An exercise's signature and docstring, and a module's docstring, are the stub's.
        is_given = (item.is_text or (name and item.is_top_level)) and block.name in exercises
        is_given = is_given or (
            not block.name and (item.is_text or first[0] in _IDLE or "TypeAlias" in first)
        )
        if is_given and not (block.clauses or block.comments):
            block.first_line = item.last_line + 1
        if not is_given:
            _add(block, item, is_head=bool(name))
        if waiting and (kept := [comment for comment in waiting if comment_mark(comment.text)]):
            block.first_line = min(block.first_line, kept[0].line)
            block.comments += [comment.text for comment in kept]
        block.last_line, waiting = item.last_line, []
    if waiting:
        blocks[-1].comments += [comment.text for comment in waiting]
        blocks[-1].last_line = waiting[-1].line
    return blocks


def _add(block: _Block, statement: Phrase, *, is_head: bool) -> None:
    if statement.is_text:
        block.comments.append(statement.clauses[0][0])
    elif not is_head and statement.clauses[0][0] not in _IDLE:
        block.clauses += statement.clauses


@lru_cache(20_000)
def _line_mark(tokens: tuple[str, ...], vocabulary: frozenset[str]) -> Mark:
    """Names that the author chose are numbered in order of appearance."""
    numbers: dict[str, str] = {}
    plain = []
    for token in tokens:
        if token.isidentifier():
            if token not in _FIXED_NAMES and token not in vocabulary:
                token = numbers.setdefault(token, f"${len(numbers)}")
        elif token[-1] in "\"'":
            # An f-string holds names, and is mostly a label.
            token = "f" if token[0] in "fF" else token.lstrip("rbuRBU").strip("\"'")
        elif token.lstrip(".")[:1].isdigit():
            token = _number(token)
        plain.append(token)
    # Text may have ^ for a power. A string is as long as its words.
    return mark("".join(plain).replace("^", "**"), len(" ".join(plain).split()))


def _number(token: str) -> str:
    try:
        return f" {float(token)} "
    except ValueError:
        return token.lower()
