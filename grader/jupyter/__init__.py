"""Jupyter: writing notebooks, what their cells call, and grading them through nbgrader."""
