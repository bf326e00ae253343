"""Metrics, significance tests, error analysis and comparison tables."""
