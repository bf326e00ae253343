"""Attributes of tagged mentions: the concept, the assertion and the experiencer."""
