"""Assertion and experiencer, by an adaptation of ConText (Harkema et al., 2009) to posts."""
