"""What can be proved about a sequence given by a formula: that it is positive, and how its sums behave.

Each module builds on the one before: intervals, numbers, scales, expansions, evaluation, sequences.
"""

from grader.symbolic.series.sequences import Flaw, Sequence

__all__ = ["Flaw", "Sequence"]
