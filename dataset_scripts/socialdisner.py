"""Build the SocialDisNER dataset."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["dataset", "socialdisner", *sys.argv[1:]])
