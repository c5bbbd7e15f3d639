"""Measures verdict quality on the labelled set in `set/`."""
