"""Telling which ids mean the same student."""

import unicodedata
from collections.abc import Iterable


def pair_ids(listed: Iterable[str], submitted: Iterable[str]) -> dict[str, str]:
    """Pair listed ids with submitted ones. They may differ in case or leading zeros, if only one pairing fits."""
    ours, theirs = set(listed), set(submitted)
    pairs = {student_id: student_id for student_id in ours & theirs}
    candidates = _by_essence(theirs - ours)
    for essence, spellings in _by_essence(ours - theirs).items():
        if len(spellings) == len(candidates.get(essence, ())) == 1:
            pairs[spellings[0]] = candidates[essence][0]
    return pairs


def _by_essence(ids: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for student_id in ids:
        # Brightspace writes "#" before each id.
        essence = unicodedata.normalize("NFKC", student_id).casefold().removeprefix("#")
        groups.setdefault(essence.lstrip("0") if essence.isdecimal() else essence, []).append(student_id)
    return groups
