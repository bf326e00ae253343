"""Generation of labelled training tweets, called instances."""
