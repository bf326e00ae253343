"""A module for each command. The signature of its `run_` function declares the flags."""
