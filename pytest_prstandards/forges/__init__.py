"""Forges and CI systems."""
