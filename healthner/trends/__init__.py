"""Counts of mentions over time."""
