"""Group work: a download has one entry for a group, whose members only a roster can name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.errors import UserError
from grader.i18n import _
from grader.intake.student import Student, merged
from grader.submission import FileNote

GROUP_WORD = r"(?i:group|team|gruppe|groupe|grupo|gruppo|groep|equipo|[ée]quipe|组|組|队|隊|그룹|グループ)"
_GROUP_NAME = re.compile(rf"(?<![A-Za-z]){GROUP_WORD}(?![a-z]{{2}})|{GROUP_WORD}[\W_]*\d")
# What Moodle calls everyone while marking is blind.
_ANONYMOUS = re.compile(r"(?i:participant|participante|teilnehmer\W*in|参与者|參與者)[\W\d]*")
_ASK_FOR_WORKSHEET = (
    "Download the assignment's grading worksheet, whose Group column says who belongs, "
    "and give it as --roster."
)


def same_person(one: str, other: str) -> bool:
    """False only if two names clearly disagree, in whatever order and with whatever spacing they are written."""
    if any(not _letters(name) or _ANONYMOUS.fullmatch(name) for name in (one, other)):
        return True
    return _is_same_name(one, other) or _shares_a_word(one, other) or _shares_a_word(other, one)


def with_group_ids(students: Sequence[Student]) -> list[Student]:
    """Where names alone show a Moodle team download, its numbers get a prefix that no participant's has."""
    if not _is_team_download(_from("Moodle", students), {}, {}):
        return list(students)
    return [replace(s, id=f"group-{s.id}", group=s.name) if s.platform == "Moodle" else s for s in students]


def to_members(
    students: Sequence[Student], names: Mapping[str, str], groups: Mapping[str, str]
) -> tuple[list[Student], list[FileNote]]:
    """The students with each group's work given to its members, and notes on the groups that have none.

    `names` and `groups` are the roster's, by id.
    """
    members: dict[str, list[str]] = {}
    for id, group in groups.items():
        if group.strip():
            members.setdefault(as_in_moodle(group), []).append(id)
    folders, strays = _from("Moodle", students), []
    people = [student for student in students if student.platform != "Moodle"]
    people = [member for student in people for member in _canvas_members(student, names, groups)]
    if not _is_team_download(folders, names, members):
        return merged([*people, *(_checked(student, names) for student in folders)]), []
    _require_known_teams(folders, names, members)
    for team in folders:
        ids = members.get(as_in_moodle(team.name), [])
        people += [replace(team, id=id, name=names.get(id, ""), group=team.name) for id in ids]
        if not ids:
            reason = f"the work of the group {team.name}, which has no member on the roster"
            strays += [FileNote(u.path, "flagged", reason, _ASK_FOR_WORKSHEET, "group") for u in team.uploads]
    return merged(people), strays


def _is_team_download(
    folders: Sequence[Student], names: Mapping[str, str], members: Mapping[str, list[str]]
) -> bool:
    """Whether a Moodle download is of teams. Their folders are named like people's, but the two never mix."""
    unexplained = [folder for folder in folders if not _is_same_name(folder.name, names.get(folder.id, ""))]
    if any(as_in_moodle(folder.name) in members for folder in unexplained):
        return True
    if not folders or len(unexplained) < len(folders):
        return False
    named = [folder for folder in folders if names.get(folder.id)]
    strangers = [folder for folder in named if not same_person(folder.name, names[folder.id])]
    like_groups = [folder for folder in folders if _GROUP_NAME.search(folder.name)]
    return 2 * len(like_groups) >= len(folders) or 2 * len(strangers) >= max(len(named), 1)


def _require_known_teams(
    teams: Sequence[Student], names: Mapping[str, str], members: Mapping[str, list[str]]
) -> None:
    if not any(as_in_moodle(team.name) in members for team in teams):
        team = next((team for team in teams if names.get(team.id)), teams[0])
        whose = f", while participant {team.id} is {names[team.id]!r}" if names.get(team.id) else ""
        raise UserError(
            f"This looks like a download of Moodle groups, whose numbers are not participants': "
            f"one folder is {team.name!r} with the number {team.id}{whose}. {_ASK_FOR_WORKSHEET}"
        )
    seen = set()
    for team in teams:
        if (name := as_in_moodle(team.name)) in seen:
            raise UserError(
                f"Two groups are called {team.name!r}, so their members cannot be told apart. "
                "Rename one in Moodle, and download the submissions and the worksheet again."
            )
        seen.add(name)


def _canvas_members(student: Student, names: Mapping[str, str], groups: Mapping[str, str]) -> list[Student]:
    """The members of a Canvas group. Its files bear the group's name, and the user id of one member."""
    if student.platform != "Canvas":
        return [student]
    group = groups.get(student.id, "")
    if _letters(group) and _letters(group) == _letters(student.name):
        ids = [id for id in groups if groups[id] == group]
        return [replace(student, id=id, name=names.get(id, ""), group=group) for id in ids]
    if _GROUP_NAME.search(student.name):
        reason = _("seems to be the work of the group {group}, but counts for one member", group=student.name)
        return [_flagged(replace(student, group=student.name), reason)]
    # Canvas runs a name's words together, and a registrar may write it in another script.
    return [
        _checked(student, names) if student.name.isascii() == names.get(student.id, "").isascii() else student
    ]


def _checked(student: Student, names: Mapping[str, str]) -> Student:
    listed = names.get(student.id, "")
    if same_person(student.name, listed):
        return student
    reason = _(
        "is under the name {name}, but the roster gives this id to {listed}", name=student.name, listed=listed
    )
    return _flagged(student, reason)


def _flagged(student: Student, reason: str) -> Student:
    remedy = "If this is a group's work, give a roster with a Group column, and every member gets the grade."
    note = FileNote(student.name, "flagged", reason, remedy, "group")
    return replace(student, notes=[*student.notes, note])


def _from(platform: str, students: Sequence[Student]) -> list[Student]:
    return [student for student in students if student.platform == platform]


def as_in_moodle(name: str) -> str:
    """A person's or a group's name without the characters that Moodle keeps out of a folder's."""
    return " ".join(re.sub(r"""&amp;|[&<>"`|':\\/*?]""", "", name).replace("_", " ").casefold().split())


def _is_same_name(shown: str, listed: str) -> bool:
    """Older Moodles put the group's name before each member's, under the member's own number."""
    if not _letters(listed):
        return False
    return sorted(_letters(shown)) == sorted(_letters(listed)) or shown.endswith(f"-{listed}")


def _shares_a_word(one: str, other: str) -> bool:
    return any(len(word) > 1 and word in _letters(other) for word in map(_letters, re.findall(r"\w+", one)))


def _letters(name: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
