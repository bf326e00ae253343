"""Texts to subword windows, and logits to spans. It needs no torch."""
