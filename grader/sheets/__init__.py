"""The instructor's spreadsheets: rosters and tables to read, and grade sheets to fill in."""

from grader.sheets.fill import Filled, fill_sheet
from grader.sheets.roster import Roster, match_roster, read_roster
from grader.sheets.table import TableLine, read_table

__all__ = [
    "Filled",
    "Roster",
    "TableLine",
    "fill_sheet",
    "match_roster",
    "read_roster",
    "read_table",
]
