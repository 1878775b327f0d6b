"""The instructor's spreadsheets: rosters to read, and platforms' grade sheets to fill in."""

from grader.sheets.fill import Filled, fill_sheet
from grader.sheets.roster import match_roster, read_roster

__all__ = ["Filled", "fill_sheet", "match_roster", "read_roster"]
