"""Verdicts, made outside the student's process from the replies that it sends."""
