"""What platforms say beside the files: times, Blackboard's receipts and Gradescope's list of submitters."""

import html
import re
from collections.abc import Iterator
from datetime import UTC

from grader.i18n import _
from grader.intake.entries import MB, Entry, Unreadable, escape_name
from grader.submission import decode_source
from grader.times import read_time

_RECEIPT = re.compile(r"[^:：\n]*[:：] *(?P<name>.*?) ?[(（](?P<username>[^()（）\s]+)[)）]\s*")
_TYPED_WORK = re.compile(r"\bdef\s++\w++\s*+\(|=\s*+lambda\b|https?://")
_MAX_YAML = 1024 * MB
_MAX_YAML_DEPTH = 100


def shown_time(text: str) -> str | None:
    """ISO 8601 where the text is understood, and else the platform's own words."""
    time = read_time(text)
    return time.isoformat(timespec="seconds") if time else text or None


def latest(times: set[str]) -> set[str]:
    """The last of some times, or all of them if they cannot be put in order."""
    parsed = {text: time for text in times if (time := read_time(text))}
    if len(parsed) < len(times):
        return times
    return {max(sorted(times), key=lambda text: parsed[text].replace(tzinfo=parsed[text].tzinfo or UTC))}


def _text(entry: Entry) -> str:
    try:
        return decode_source(entry.read(MB))
    except Unreadable:
        return ""


def first_line(entry: Entry) -> str:
    return escape_name(_text(entry)[:200].partition("\n")[0].strip())


def holds_typed_work(receipt: Entry) -> bool:
    """Whether the student put code or a link in one of Blackboard's text boxes, which the receipt has as HTML."""
    text = _text(receipt)
    return bool(_TYPED_WORK.search(text + html.unescape(re.sub(r"<[^<>]*+>", " ", text))))


def read_receipt(entry: Entry) -> tuple[str, str] | None:
    """The name and username from Blackboard's `Name: Ada Example (ada)`."""
    match = _RECEIPT.fullmatch(first_line(entry))
    return (match["name"], match["username"]) if match else None


def read_submitters(entry: Entry) -> dict[str, list[dict[str, str]]]:
    """By folder of a Gradescope export, each submitter's name, sid, email and created_at."""
    people: dict[str, dict[str, dict[str, str]]] = {}
    times = {}
    for path, value in _yaml_scalars(entry.read(_MAX_YAML)):
        match path:
            case [folder, "created_at"]:
                times[folder] = escape_name(value[:200])
            case [folder, "submitters", position, key] if value.strip() not in ("", "~", "null"):
                people.setdefault(folder, {}).setdefault(position, {})[key] = escape_name(value[:200].strip())
    return {
        folder: [person | {"created_at": times.get(folder, "")} for person in listed.values()]
        for folder, listed in people.items()
    }


def _yaml_scalars(data: bytes) -> Iterator[tuple[list[str], str]]:
    """Each value with the keys that lead to it, as text: an id of 007 is not the number 7.

    The file holds every autograder result of the term, so it is streamed and never built.
    """
    import yaml

    path: list[str] = []
    is_mapping: list[bool] = []
    seen: list[int] = []  # how many nodes each open collection has had
    anchors: dict[str | None, str] = {}
    try:
        for event in yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                del path[-1], is_mapping[-1], seen[-1]
            if not isinstance(event, yaml.NodeEvent):
                continue
            if isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value
            value = None if isinstance(event, yaml.CollectionStartEvent) else anchors.get(event.anchor)
            if path:
                seen[-1] += 1
                if is_mapping[-1] and seen[-1] % 2:
                    path[-1], value = (value or "").lstrip(":"), None
                elif not is_mapping[-1]:
                    path[-1] = str(seen[-1])
            if value is not None:
                yield path, value
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(path) == _MAX_YAML_DEPTH:
                    raise Unreadable(_("is nested too deeply"))
                path.append("")
                is_mapping.append(isinstance(event, yaml.MappingStartEvent))
                seen.append(0)
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(_("is damaged")) from error
