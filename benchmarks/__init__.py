"""Measurements of speed. docs/performance.md gives the results."""
