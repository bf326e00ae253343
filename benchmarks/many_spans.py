"""Growth of each command's time with the number of spans in one text. Start-up is excluded."""

import argparse
import json
import tempfile
import timeit
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from healthner.cli.main import main as run_command
from healthner.cli.output import format_table

COMMANDS = (
    "score gold.jsonl predicted.jsonl",
    "report gold.jsonl predicted.jsonl --overwrite",
    "convert utf16.jsonl out.jsonl --overwrite",
    "convert gold.jsonl out.jsonl --format doccano --overwrite",
    "convert gold.jsonl out.txt --format text --overwrite",
    "convert gold.jsonl out.conll --overwrite",
)


def write_inputs(span_count):
    """Of the predictions, a third each are right, too long, and mislabelled."""
    starts = range(2, 10 * span_count, 10)
    predictions = [(3, "X"), (7, "X"), (3, "Y")]
    spans = {
        "gold": [[start, start + 3, "X"] for start in starts],
        "predicted": [[s, s + predictions[i % 3][0], predictions[i % 3][1]] for i, s in enumerate(starts)],
        "utf16": [{"start": s + i + 1, "end": s + i + 4, "label": "X", "text": "flu"} for i, s in enumerate(starts)],
    }
    for name, entities in spans.items():
        Path(f"{name}.jsonl").write_text(json.dumps({"text": "😷 flu and " * span_count, "entities": entities}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[500, 5000])
    sizes = parser.parse_args().sizes

    seconds = {command: [] for command in COMMANDS}
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for size in sizes:
            write_inputs(size)
            for command in COMMANDS:
                with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                    seconds[command].append(min(timeit.repeat(partial(run_command, command.split()), number=1)))
    rows = [[command, small, large, large / small] for command, (small, large) in seconds.items()]
    print(format_table(["seconds", *map(str, sizes), "ratio"], rows))


if __name__ == "__main__":
    main()
