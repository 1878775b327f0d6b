"""The instructor's rules for turning points into a grade: scaling, late work and absence."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from grader.errors import UserError
from grader.grades import Lateness
from grader.times import require_time

POLICY_KEYS = ("out_of", "zero_if_absent", "late")
_LATE_KEYS = ("deadline", "timezone", "grace_minutes", "percent_per_day", "max_percent", "extensions")
_MINUTES_A_YEAR = 365 * 24 * 60


@dataclass(frozen=True)
class LateRule:
    deadline: datetime  # its zone is also that of every time which is written without one
    percent_per_day: float
    max_percent: float = 100.0
    grace: timedelta = timedelta()
    extensions: Mapping[str, datetime] = field(default_factory=dict, hash=False)

    def due(self, student: str) -> datetime:
        return self.extensions.get(student, self.deadline)

    def days_late(self, student: str, moment: datetime) -> int:
        """How many periods of 24 hours have begun between the end of the grace and this moment."""
        # In UTC, because Python subtracts two times of one zone by their clock faces.
        overdue = _in_zone(moment, self.deadline.tzinfo).astimezone(UTC) - self.due(student).astimezone(UTC)
        return max(0, math.ceil((overdue - self.grace) / timedelta(days=1)))

    def lateness(self, student: str, days: int) -> Lateness:
        percent = round(min(days * self.percent_per_day, self.max_percent), 6)
        return Lateness(self.due(student).isoformat(), student in self.extensions, days, percent)


@dataclass(frozen=True)
class Policy:
    out_of: float | None = None
    zero_if_absent: bool = False
    late: LateRule | None = None
    # What it was read from, as JSON. The gradebook stores this.
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)


def read_policy(settings: Mapping[str, Any], path: Path) -> Policy:
    """The policy among the settings that were read from `path`."""
    try:
        zero_if_absent = settings.get("zero_if_absent", False)
        if not isinstance(zero_if_absent, bool):
            raise UserError("zero_if_absent must be true or false, without quotes.")
        return Policy(
            out_of=_number(settings, "out_of", 0.01, 1e6) if "out_of" in settings else None,
            zero_if_absent=zero_if_absent,
            late=_late_rule(settings["late"]) if "late" in settings else None,
            settings={key: _as_json(settings[key]) for key in POLICY_KEYS if key in settings},
        )
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _late_rule(table: object) -> LateRule:
    if not isinstance(table, dict):
        raise UserError("write the late rule under the heading [late].")
    if unknown := sorted(table.keys() - set(_LATE_KEYS)):
        raise UserError(
            f"[late] has no setting {unknown[0]!r}. It has {', '.join(_LATE_KEYS)}. "
            "Other settings go above the first [heading]."
        )
    if missing := [key for key in ("deadline", "percent_per_day") if key not in table]:
        raise UserError(f"[late] needs {missing[0]}.")
    deadline = require_time(str(table["deadline"]), "the deadline")
    if "timezone" in table:
        zone = _zone(table["timezone"])
        deadline = _in_zone(deadline, zone).astimezone(zone)
    elif deadline.tzinfo is None:
        raise UserError(
            'the deadline has no time zone. Add one to [late], as timezone = "Asia/Shanghai", '
            "or end the deadline with an offset, as in 2026-10-09T23:59:59+08:00."
        )
    extensions = {
        student: _in_zone(require_time(str(value), f"the extension of {student}"), deadline.tzinfo)
        for student, value in _extensions(table.get("extensions", {}))
    }
    if early := [student for student, due in extensions.items() if due < deadline]:
        raise UserError(f"the extension of {early[0]} ends before the deadline.")
    numbers = {"max_percent": 100, "grace_minutes": 0, **table}
    return LateRule(
        deadline,
        percent_per_day=_percentage(numbers, "percent_per_day"),
        max_percent=_percentage(numbers, "max_percent"),
        grace=timedelta(minutes=_number(numbers, "grace_minutes", 0, _MINUTES_A_YEAR)),
        extensions=extensions,
    )


def _extensions(table: object) -> Iterator[tuple[str, object]]:
    """Each id with its time. TOML reads an id with a dot, such as ada.example, as a table inside a table."""
    if not isinstance(table, dict):
        raise UserError("write extensions under the heading [late.extensions], as id = time.")
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{rest}", inner) for rest, inner in _extensions(value))
        else:
            yield key, value


def _zone(name: object) -> tzinfo:
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UserError(
            f'this computer knows no time zone {name!r}. Names look like "Asia/Shanghai". '
            "Or leave timezone out, and end the deadline with an offset such as +08:00."
        ) from error


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _number(table: Mapping[str, Any], key: str, least: float, most: float) -> float:
    value = table[key]
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise UserError(f"{key} must be a number from {least:g} to {most:,.0f}, not {value!r}.")
    return float(value)


def _percentage(table: Mapping[str, Any], key: str) -> float:
    """A number of percent, or a text such as "10%"."""
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?%", str(table[key])):
        return _number({key: float(match[1])}, key, 0, 100)
    if 0 < (value := _number(table, key, 0, 100)) < 1:
        raise UserError(
            f'{key} = {value:g} could mean "{100 * value:g}%" or "{value:g}%". Write one, with the quotes.'
        )
    return value


def _as_json(value: object) -> object:
    if isinstance(value, dict):
        return {key: _as_json(inner) for key, inner in value.items()}
    return value.isoformat() if isinstance(value, date) else value
