"""Atomic writes, manifests, fingerprints, caches and recipe files."""
