from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from healthner.scoring.bootstrap import DEFAULT_RESAMPLE_COUNT
from healthner.training.comparison import compare_systems


def run_compare(
    systems: Annotated[
        list[str], "recipes, runs, directories of runs, models or prediction files; NAME=... names a row"
    ],
    extra_flags: Sequence[str],
    *,
    output_dir: Annotated[Path, "the directory for the runs, and for comparison.md, .csv and .tex"],
    seeds: Annotated[list[int] | None, "the seeds for each recipe (default: 1 2 3)"] = None,
    split: Annotated[str | None, "the split to compare on (default: test, or else validation)"] = None,
    baseline: Annotated[str | None, "the row that the others are tested against (default: the first)"] = None,
    resamples: Annotated[int, "the number of bootstrap resamples"] = DEFAULT_RESAMPLE_COUNT,
) -> None:
    """Compare systems over seeds. Any other flag, such as --dataset_name, is one of `healthner train`."""
    comparison = compare_systems(
        systems,
        output_dir,
        seeds=seeds,
        split=split,
        baseline=baseline,
        resample_count=resamples,
        train_flags=extra_flags,
    )
    print(comparison.to_markdown())
