"""Checks -> Verdicts."""
