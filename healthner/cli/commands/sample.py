from pathlib import Path
from typing import Annotated

from healthner.cli.flags import OverwriteFlag, ReadFlags, SplitFlag, TaggedArgument
from healthner.cli.output import print_diagnostics, print_status
from healthner.formats.registry import OUTPUT_FORMATS
from healthner.review.pipeline import sample_records
from healthner.review.strategies import Strategy


def run_sample(
    tagged: TaggedArgument,
    *,
    size: Annotated[int, "the number of tweets"],
    output: Annotated[Path, "a .json file for Label Studio, a .jsonl file for doccano, or any other format"],
    strategy: Annotated[Strategy, "`random` to measure the tagger, or `uncertainty` to retrain it"] = "random",
    seed: Annotated[int, "the random seed"] = 0,
    exclude: Annotated[list[str] | None, "files of tweets that are not drawn, such as an earlier sample"] = None,
    format: Annotated[str | None, "the output format, if it is not that of the suffix", OUTPUT_FORMATS] = None,
    split: SplitFlag = None,
    overwrite: OverwriteFlag = False,
    **read_options: ReadFlags,
) -> None:
    """Draw tagged tweets for a person to review, with the tagger's spans as suggestions."""
    options = {"format": format, "split": split, "overwrite": overwrite, **read_options}
    result = sample_records(tagged, output, size=size, strategy=strategy, seed=seed, exclude=exclude, **options)
    print_diagnostics(result.diagnostics)
    print_status(f"Wrote {len(result.records):,} of {result.population_count:,} tweets to {output}, as {result.format}")
