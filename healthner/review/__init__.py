"""Samples of tagged tweets for a person to review."""
