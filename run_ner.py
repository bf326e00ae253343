"""Train, evaluate, predict and push a tagger: `accelerate launch run_ner.py --help`."""

import sys

from healthner.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
