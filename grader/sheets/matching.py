"""Whose result belongs on which row of a grade sheet."""

from collections.abc import Collection, Mapping

from grader.errors import UserError
from grader.grades import StudentResult
from grader.intake import same_person
from grader.sheets.grid import Grid, label, readings, without_brackets
from grader.sheets.ids import name_key, tidy_id
from grader.sheets.layouts import HEADER_WITHIN
from grader.sheets.listing import Listed
from grader.student_ids import pair_ids

_RUNNING_NUMBER = ("", "序号", "序", "no", "nr", "number", "row", "index")


def match_results(rows: list[Listed], results: Mapping[str, StudentResult]) -> dict[Listed, StudentResult]:
    """Each row's result, found by id. A result that has a group's name goes to the group's members instead."""
    _require_distinct(rows)
    teams = _teams(rows, results)
    pairs = pair_ids((listed.id for listed in rows), results.keys() - {team.id for team in teams.values()})
    matched = {listed: results[pairs[listed.id]] for listed in rows if listed.id in pairs}
    for listed, result in matched.items():
        by_number = listed.layout.platform == "Moodle" and listed.id_column == listed.layout.id_column
        if by_number and listed.name and result.name and not same_person(listed.name, result.name):
            raise listed.error(
                f"participant {listed.id} is {listed.name!r}, but the submission with that number is "
                f"{result.name!r}'s. Download the worksheet from the same assignment as the submissions. "
                "If teams handed in, grade again with the worksheet as --roster."
            )
    for listed, team in teams.items():
        own = matched.get(listed)
        if own and own.score not in (None, team.score):
            raise listed.error(
                f"{listed.name or listed.id!r} has one grade alone and another with {team.name!r}. "
                "Grade again with this sheet as --roster."
            )
    return matched | teams


def find_id_heading(grids: list[Grid], wanted: str, known_ids: Collection[str]) -> str | None:
    """In a table whose heading for ids is not a known one, the label over the column with most of these ids."""
    fit: dict[str, int] = {}
    for grid in grids:
        for header in grid.rows[:HEADER_WITHIN]:
            if any(
                label(wanted) in {label(cell), *readings(without_brackets(cell))} for cell in header.cells
            ):
                for column in header.filled:
                    if header.labels[column] not in (label(wanted), *_RUNNING_NUMBER):
                        ids = (tidy_id(row[column]) for row in grid.rows if row.line > header.line)
                        fit[header.labels[column]] = len(pair_ids(ids, known_ids))
    best = [heading for heading, count in fit.items() if count == max(fit.values()) > 0]
    return best[0] if len(best) == 1 else None


def _teams(rows: list[Listed], results: Mapping[str, StudentResult]) -> dict[Listed, StudentResult]:
    members: dict[tuple[str, ...], dict[Listed, str]] = {}
    for listed in rows:
        for group in _possible_groups(listed):
            members.setdefault(name_key(group), {})[listed] = group
    people = {(listed.id, name_key(listed.name)) for listed in rows}
    teams: dict[Listed, StudentResult] = {}
    for result in results.values():
        key = name_key(result.name)
        if not key or key not in members or (result.id, key) in people:
            continue
        if len(set(members[key].values())) > 1 or members[key].keys() & teams.keys():
            raise UserError(
                f"{rows[0].layout.grid.path}: more than one group or submission is called {result.name!r}, so "
                "its members cannot be told. Give the groups distinct names, and download both files again."
            )
        teams.update(dict.fromkeys(members[key], result))
    return teams


def _possible_groups(listed: Listed) -> list[str]:
    """The row's group. In a translated Moodle sheet, the text of every column that may be the one for groups."""
    layout = listed.layout
    if layout.platform != "Moodle" or layout.group_column is not None:
        return [listed.group] if listed.group else []
    maximum = layout.moodle_maximum_column or 0
    cells = [listed.row[column] for column in range(layout.id_column + 2, maximum - 1)]
    return [cell for cell in cells if cell and cell != listed.name]


def _require_distinct(rows: list[Listed]) -> None:
    """A student may be listed twice, but two students may not share an id."""
    seen: dict[str, Listed] = {}
    for listed in rows:
        first = seen.setdefault(listed.id, listed)
        if listed.id and first.name and listed.name and label(first.name) != label(listed.name):
            raise listed.error(
                f"the id {listed.id!r} is another student's on line {first.row.line}. Correct one."
            )
