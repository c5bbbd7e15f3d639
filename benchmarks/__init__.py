"""Measurements of the product, run from a clone."""
