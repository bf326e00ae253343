"""The systems, each behind the interfaces in `base`. No code outside this package depends on which one it has."""
