"""The stages put together: intake, run confined, judge, store and report."""
