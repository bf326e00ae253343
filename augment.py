"""Generate training tweets: `python augment.py --help`."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["augment", *sys.argv[1:]])
