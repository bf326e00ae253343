from pathlib import Path
from typing import Annotated

from healthner.cli.flags import OverwriteFlag, ReadFlags, SplitFlag
from healthner.cli.output import print_diagnostics, print_status
from healthner.formats.options import ReadOptions
from healthner.scoring.report import write_report


def run_report(
    gold: Annotated[str, "the gold spans, with their texts"],
    predicted: Annotated[list[str], "the predictions of one or two systems"],
    *,
    output: Annotated[Path, "an .html file"] = Path("report.html"),
    split: SplitFlag = None,
    train_file: Annotated[str | None, "defines which mentions are unseen (default: the gold's train split)"] = None,
    examples: Annotated[int, "the number of tweets to show for each kind of error"] = 25,
    overwrite: OverwriteFlag = False,
    **read_options: ReadFlags,
) -> None:
    """Write one HTML page with errors by kind and frequency, label confusion, and predictions to review."""
    options = ReadOptions(**read_options)
    diagnostics = write_report(
        gold,
        predicted,
        output,
        split=split,
        train_file=train_file,
        example_count=examples,
        overwrite=overwrite,
        options=options,
    )
    print_diagnostics(diagnostics)
    print_status(f"Wrote {output}. It quotes tweets: share it as you would share them.")
