"""Data sources, splits, corpus statistics and dataset builds."""
