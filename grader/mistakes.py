"""The names of those of the engine's own mistakes that the engine acts on."""

from grader.i18n import N_

SYNTAX_ERROR = N_("syntax error")
CHANGES_AN_ARGUMENT = N_("changes an argument")
NOTHING_RETURNED = N_("nothing returned")
WRONG_TYPE = N_("wrong type")
WRONG_SHAPE = N_("wrong shape")
WRONG_VALUE = N_("wrong value")

NEVER_ENDS = N_("never ends")
FLOODS_THE_OUTPUT = N_("floods the output")
OUT_OF_MEMORY = N_("out of memory")
ENDLESS_RECURSION = N_("endless recursion")
FILLS_THE_DISK = N_("fills the disk")
CRASHES = N_("crashes")

# Right code can make these in a long run, merely by being wasteful.
OF_WASTEFUL_CODE = frozenset({NEVER_ENDS, FLOODS_THE_OUTPUT, OUT_OF_MEMORY, ENDLESS_RECURSION})
# These end the student's process, so they leave no exception for a debugger to look at.
WITHOUT_A_TRACEBACK = frozenset({NEVER_ENDS, FLOODS_THE_OUTPUT, OUT_OF_MEMORY, FILLS_THE_DISK, CRASHES})
