"""What platforms say beside the files: times, Blackboard's receipts and Gradescope's list of submitters."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from grader.i18n import _
from grader.intake.entries import MB, Entry, Unreadable, escape_name
from grader.submission import decode_source

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WORDY_TIME = re.compile(
    r"(?:(?P<day_first>\d\d?) )?(?P<month>[a-z]{3})[a-z]*\.?,? (?:(?P<day>\d\d?),? )?(?P<year>\d{4}),? "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)\s?(?P<half>[ap]m)?"
)
_RECEIPT = re.compile(r"[^:：\n]*[:：] *(?P<name>.*?) ?[(（](?P<username>[^()（）\s]+)[)）]\s*")
_MAX_YAML = 1024 * MB
_MAX_YAML_DEPTH = 100


def parse_time(text: str) -> datetime | None:
    """A time as one of the platforms writes it. It has a zone only if the text has."""
    with suppress(ValueError):
        if wordy := _WORDY_TIME.fullmatch(text.lower()):
            hour = int(wordy["hour"])
            if wordy["half"]:
                hour = hour % 12 + 12 * (wordy["half"] == "pm")
            day = int(wordy["day"] or wordy["day_first"] or 0)
            return datetime(
                int(wordy["year"]), _MONTHS.index(wordy["month"]) + 1, day, hour, int(wordy["minute"])
            )
        text = re.sub(r"(?<=-\d\d)-(\d\d)-(\d\d)-(\d\d)$", r"T\1:\2:\3", text)
        return datetime.fromisoformat(re.sub(r" (?=Z$|[+-]\d)", "", text.replace(" UTC", "Z")))
    return None


def shown_time(text: str) -> str | None:
    """ISO 8601 where the text is understood, and else the platform's own words."""
    time = parse_time(text)
    return time.isoformat(timespec="seconds") if time else text or None


def latest(times: set[str]) -> set[str]:
    """The last of some times, or all of them if they cannot be put in order."""
    parsed = {text: time for text in times if (time := parse_time(text))}
    if len(parsed) < len(times):
        return times
    return {max(sorted(times), key=lambda text: parsed[text].replace(tzinfo=parsed[text].tzinfo or UTC))}


def first_line(entry: Entry) -> str:
    try:
        return escape_name(decode_source(entry.read(MB))[:200].partition("\n")[0].strip())
    except Unreadable:
        return ""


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
