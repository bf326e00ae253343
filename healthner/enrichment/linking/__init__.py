"""Linking of mentions to the concepts of vocabularies."""
