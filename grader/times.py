"""Reading a time, as an instructor or a platform writes it."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time

from grader.errors import UserError

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?: ?星期\w)?")
# Moodle's "Friday, 9 October 2026", and Brightspace's "Oct 9, 2026".
_MONTH_BY_NAME = re.compile(
    r"(?:[a-z]{3}(?:[a-z]*day)?,? )??(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)?[ -])?(?P<month>[a-z]{3})[a-z]*\.?,?[ -]"
    r"(?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})"
)
# Blackboard's 2026-10-09-21-30-00.
_CLOCK_WITH_DASHES = re.compile(r"(?<=-\d\d)-(\d\d)-(\d\d)-(\d\d)$")
# Brightspace leaves the colon out, as in 930 PM.
_CLOCK = re.compile(
    r"(?:,? (?:at )?|t|(?<=\D))(?P<half_first>上午|下午)? ?(?P<hour>\d\d?)"
    r"(?:[:_]?(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?"
)
# What shows that a minus begins a zone and not the end of a range: ISO's T, seconds, or an email's 21:30 -0700.
_ZONE_NOT_RANGE = re.compile(r"^t|:\d\d:\d\d|:\d\d -\d{4}$")
_WESTERN_ZONE = re.compile(r"-(?:0\d|1[0-2])(?::?00)?|-0[239]:?30")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEARS = range(1971, 3000)
# "9 Oct 2015" more likely means 20:15 than work from so long ago.
_FIRST_LIKELY_YEAR = 2021


class _Ambiguous(ValueError):
    """A text that has two meanings. The message names them."""


def read_time(text: str) -> datetime | None:
    """A time with its year first or its month by name, or None: 3/4/2026 could be March or April.

    A date alone means the end of that day. The time has a zone only if the text has.
    """
    with suppress(ValueError):
        return _read(text)
    return None


def require_time(text: str, what: str) -> datetime:
    """As `read_time`, for what an instructor typed: it says why `what` cannot be read."""
    try:
        return _read(text)
    except _Ambiguous as error:
        raise UserError(f"Cannot read {what}, {text!r}: {error}.") from error
    except ValueError as error:
        if re.search(r"[\dMm] [A-Z]{3,4}$", text) and read_time(text.rpartition(" ")[0]):
            cause = 'as "2026-10-09T21:30-08:00", with an offset in place of the zone\'s name'
        else:
            cause = 'as "2026-10-09 21:30", with the year first, or with the year and the month by name'
        raise UserError(f"Write {what} {cause}, not {text!r}.") from error


def _read(text: str) -> datetime:
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = _CLOCK_WITH_DASHES.sub(r" \1:\2:\3", text)
    day, end = _day(text)
    if day.year not in _YEARS:
        raise ValueError(text)
    return datetime.combine(day, _clock(text, end) if text[end:] else time(23, 59, 59))


def _day(text: str) -> tuple[date, int]:
    """The date that the text begins with, and where it ends."""
    if match := _YEAR_FIRST.match(text):
        return date(*map(int, match.groups())), match.end()
    if match := _MONTH_BY_NAME.match(text):
        _require_year_not_clock(match["year"], text[match.end() :])
        day = int(match["day"] or match["day_first"] or 0)
        return date(int(match["year"]), _MONTHS.index(match["month"]) + 1, day), match.end()
    raise ValueError(text)


def _require_year_not_clock(digits: str, rest: str) -> None:
    """Refuse the 2130 of "9 Oct 2130": an unlikely year that is also a 24-hour clock."""
    year = int(digits)
    unlikely = year > date.today().year + 1 or (year < _FIRST_LIKELY_YEAR and not rest)
    if unlikely and ":" not in rest and year <= 2400 and year % 100 < 60:
        raise _Ambiguous(
            f"{digits} could be a year or the time {digits[:2]}:{digits[2:]}. "
            'Write the year first, as "2026-10-09 21:30"'
        )


def _clock(text: str, start: int) -> time:
    if not (match := _CLOCK.fullmatch(text, start)):
        raise ValueError(text)
    hour = int(match["hour"])
    if (half := match["half"] or match["half_first"]) and hour <= 12:
        hour = hour % 12 + 12 * (half in ("p", "下午"))
    zone = (match["zone"] or "").replace("utc", "z").upper()
    if zone.startswith("-") and _could_end_a_range(zone, hour, text[start:]):
        raise _Ambiguous(
            f"{zone} could end a range of times or be a time zone. "
            'Write one time, as "2026-10-09 21:30" or, with a zone, "2026-10-09T21:30-05:00"'
        )
    return time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{zone}")


def _could_end_a_range(zone: str, hour: int, clock: str) -> bool:
    """The -12:00 of 11:00-12:00 could. The -05:00 of 23:59-05:00 could not: even 5 PM has passed."""
    if not _WESTERN_ZONE.fullmatch(zone):
        return True
    return hour < int(zone[1:3]) + 12 and not _ZONE_NOT_RANGE.search(clock)
