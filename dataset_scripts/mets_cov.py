"""Build the METS-CoV dataset."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["dataset", "mets_cov", *sys.argv[1:]])
