"""Reading a time, as an instructor or a platform writes it."""

import re
from contextlib import suppress
from datetime import date, datetime, time

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?: ?星期\w)?(?:[ T]*(\d\d?)(:\d\d.*))?")
# Blackboard's 2026-10-09-21-30-00.
_CLOCK_WITH_DASHES = re.compile(r"(?<=-\d\d)-(\d\d)-(\d\d)-(\d\d)$")
# Moodle's "Friday, 9 October 2026, 9:30 PM", and Brightspace's "Oct 9, 2026 930 PM".
_MONTH_BY_NAME = re.compile(
    r"(?:[a-z]+day, )?(?:(?P<day_first>\d\d?) )?(?P<month>[a-z]{3})[a-z]*\.?,? (?:(?P<day>\d\d?),? )?"
    r"(?P<year>\d{4}),? (?P<hour>\d\d?)[:_]?(?P<minute>\d\d)\s?(?P<half>[ap]m)?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEARS = range(1971, 3000)


def read_time(text: str) -> datetime | None:
    """A time with its year first or its month by name, or None: 3/4/2026 could be March or April.

    A date alone means the end of that day. The time has a zone only if the text has.
    """
    text = " ".join(text.split())
    with suppress(ValueError):
        moment = _year_first(_CLOCK_WITH_DASHES.sub(r"T\1:\2:\3", text)) or _month_by_name(text.lower())
        return moment if moment and moment.year in _YEARS else None
    return None


def _year_first(text: str) -> datetime | None:
    if not (match := _YEAR_FIRST.fullmatch(text)):
        return None
    year, month, day, hour, rest = match.groups()
    clock = f"{hour:0>2}{rest}".replace(" ", "").upper().replace("UTC", "Z") if hour else "23:59:59"
    return datetime.combine(date(int(year), int(month), int(day)), time.fromisoformat(clock))


def _month_by_name(text: str) -> datetime | None:
    if not (match := _MONTH_BY_NAME.fullmatch(text)):
        return None
    hour, day = int(match["hour"]), int(match["day"] or match["day_first"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    return datetime(int(match["year"]), _MONTHS.index(match["month"]) + 1, day, hour, int(match["minute"]))
