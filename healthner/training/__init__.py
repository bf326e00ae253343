"""Training with the unmodified Trainer, through its public hooks; evaluation; and comparisons of runs."""
