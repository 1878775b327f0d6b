"""Faults that are not a student's mistake."""


class UserError(Exception):
    """The person who ran the command can put this right. It is shown as a message, with no traceback."""


class MachineError(Exception):
    """The grader or the machine failed. It never costs a student a point."""
