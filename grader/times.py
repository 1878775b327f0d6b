"""Reading a time, as an instructor or a platform writes it."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time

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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEARS = range(1971, 3000)


def read_time(text: str) -> datetime | None:
    """A time with its year first or its month by name, or None: 3/4/2026 could be March or April.

    A date alone means the end of that day. The time has a zone only if the text has.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = _CLOCK_WITH_DASHES.sub(r" \1:\2:\3", text)
    with suppress(ValueError):
        day, end = _day(text)
        if day.year in _YEARS:
            return datetime.combine(day, _clock(text, end) if text[end:] else time(23, 59, 59))
    return None


def _day(text: str) -> tuple[date, int]:
    """The date that the text begins with, and where it ends."""
    if match := _YEAR_FIRST.match(text):
        return date(*map(int, match.groups())), match.end()
    if match := _MONTH_BY_NAME.match(text):
        day = int(match["day"] or match["day_first"] or 0)
        return date(int(match["year"]), _MONTHS.index(match["month"]) + 1, day), match.end()
    raise ValueError(text)


def _clock(text: str, start: int) -> time:
    if not (match := _CLOCK.fullmatch(text, start)):
        raise ValueError(text)
    hour = int(match["hour"])
    if (half := match["half"] or match["half_first"]) and hour <= 12:
        hour = hour % 12 + 12 * (half in ("p", "下午"))
    zone = (match["zone"] or "").replace("utc", "z").upper()
    return time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{zone}")
