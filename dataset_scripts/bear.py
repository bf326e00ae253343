"""Build the BEAR dataset."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["dataset", "bear", *sys.argv[1:]])
