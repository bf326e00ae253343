"""Build a dataset whose training split includes generated tweets."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["dataset", "augmented", *sys.argv[1:]])
