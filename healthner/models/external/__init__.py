"""Token classifiers that healthner did not train."""
