"""What a student is called: in a line of text, and in the name of their page."""

import hashlib
import re

from grader.text import one_line

_PLAIN = re.compile(r"[a-z0-9\u4e00-\u9fff][a-z0-9\u4e00-\u9fff_.@-]{0,59}")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def who(student_id: str, name: str) -> str:
    """Such as "1001 (Ada)". Either may be empty."""
    has_both = student_id and name and name != student_id
    return one_line(f"{student_id} ({name})" if has_both else student_id or name, 80)


def page_name(student_id: str) -> str:
    """A name that is safe on any file system, and differs between ids even where letter case does not."""
    if _PLAIN.fullmatch(student_id) and not _WINDOWS_DEVICE.match(student_id):
        return f"{student_id}.html"
    readable = re.sub(r"\W+", "_", student_id)[:40].strip("_") or "student"
    digest = hashlib.sha256(student_id.encode("utf-8", "surrogatepass")).hexdigest()
    # No plain name has a plus sign.
    return f"{readable}+{digest[:12]}.html"
