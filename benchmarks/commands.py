"""Wall-clock time and peak memory of the commands that read complete files, including start-up."""

import argparse
import tempfile
from pathlib import Path

from synthetic_corpus import write_synthetic_corpus
from timing import HEALTHNER, time_command

from healthner.cli.output import format_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="sample", help="labelled tweets, repeated with new ids and suffixes")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100_000, 1_000_000])
    parser.add_argument("--commands", nargs="*", default=["convert", "check", "counts", "score"])
    parser.add_argument("--models", nargs="+", default=[], help="time `tag` with each of these")
    parser.add_argument("--joined", type=int, default=1, help="concatenate this many tweets into each text")
    args = parser.parse_args()

    for model in args.models:
        time_command(*HEALTHNER, "export", model)
    rows = []
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as directory:
            file = write_synthetic_corpus(Path(directory, "in.jsonl"), args.data, size, args.joined)
            output = Path(directory, "out.jsonl")
            flags = {
                "convert": [output],
                "score": [file],
                "counts": ["--date_column", "id", "--output", Path(directory, "counts.csv")],
            }
            commands = {name: [name, file, *flags.get(name, [])] for name in args.commands}
            commands |= {f"tag {Path(model).name}": ["tag", model, file, "--output", output] for model in args.models}
            for name, argv in commands.items():
                seconds, peak_megabytes, _ = time_command(*HEALTHNER, *argv)
                output.unlink(missing_ok=True)
                rows.append([name, size, f"{seconds:.2f}", round(size / seconds), peak_megabytes])
    print(format_table(["", "records", "seconds", "records/s", "peak MB"], rows))


if __name__ == "__main__":
    main()
