"""Deciding mathematics: formulas, proofs and series."""
