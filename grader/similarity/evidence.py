"""A finding as the report and results.json give it: who, and each shared passage side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grader.feedback import Location
from grader.similarity.course_code import Reader
from grader.similarity.passages import Passage, lines_with
from grader.similarity.scales import Weight
from grader.similarity.search import Case
from grader.similarity.weighing import Match, Rarity
from grader.statements import source_lines
from grader.submission import Source
from grader.text import excerpt

_MOST_LINES = 60
_LONGEST_LINE = 300

Json = dict[str, Any]


@dataclass(frozen=True)
class Files:
    """What one side of a finding wrote."""

    sources: Mapping[str, Source]
    mistakes: Mapping[str, str | None]  # by exercise


def describe(finding: Case, weight: Weight, one: Files, other: Files, reader: Reader, most: int) -> Json:
    """An entry of `similar` (docs/similarity.md), with at most so many passages."""
    earlier = finding.other[0].earlier if finding.other else ""
    sides = [[author.id for author in side] for side in (finding.one, finding.other)]
    return {
        "students": sorted(sides[0] if earlier else sides[0] + sides[1]),
        "with": "earlier" if earlier else "class" if finding.other else "solutions",
        "sides": sides,
        "earlier": earlier or None,
        "bits": round(weight.bits),
        "passages": len(weight.matches),
        "evidence": [
            {
                "exercise": match.one.exercise or None,
                "bits": round(match.bits, 1),
                "shared": list(_facts(match, one, weight.rarity)),
                "sides": [_side(match.one, one, match, reader), _side(match.other, other, match, reader)],
            }
            for match in weight.matches[:most]
        ],
    }


def _facts(match: Match, files: Files, rarity: Rarity) -> Iterator[Json]:
    """Each with how many other works have it. Of several lines or comments, that is the rarest."""
    one, other = match.one, match.other

    def fact(kind: str, marks: Sequence[int], **more: object) -> Json:
        return {"kind": kind, "others": min(map(rarity.others, marks)), **more}

    if one.text == other.text and one.text and rarity[one.text]:
        yield fact("text", [one.text])
    elif one.lines and one.shape == other.shape:
        yield fact("names", [one.wording]) if one.wording == other.wording else fact("code", [one.shape])
    elif rare := [line for line in match.lines if rarity[line]]:
        yield fact("lines", rare, count=len(rare))
    if rare := [comment for comment in match.comments if rarity[comment]]:
        yield fact("comments", rare, count=len(rare))
    if one.mistake and one.mistake == other.mistake and rarity[one.mistake]:
        yield fact("mistake", [one.mistake], mistake=files.mistakes[one.exercise])


def _side(passage: Passage, files: Files, match: Match, reader: Reader) -> Json:
    source, module = files.sources[passage.source], passage.exercise.partition(".")[0] or passage.source
    lines = source_lines(source.text)[passage.first_line - 1 : passage.last_line]
    marked = lines_with(match.lines | match.comments, "\n".join(lines), reader.names_in(module))
    shown = [excerpt(line, _LONGEST_LINE) for line in lines[:_MOST_LINES]]
    place = Location.of(source, passage.first_line)
    return {
        "file": source.path,
        "cell": place.cell or None,
        "line": place.line,
        "code": shown + ["..."] * (len(lines) > len(shown)),
        "marked": sorted({index for index in marked if index < len(shown)}),
    }
