from pathlib import Path
from typing import Annotated

from healthner.cli.flags import DropColumnsFlag, FormatFlag, OverwriteFlag, ReadFlags, SplitFlag
from healthner.cli.output import print_job_counts, print_status
from healthner.corpora.conversion import convert_records


def run_convert(
    input: Annotated[str, "a file, a directory, a dataset or a Hub id"],
    output: Annotated[Path, "the output file"],
    *,
    format: FormatFlag = None,
    split: SplitFlag = None,
    overwrite: OverwriteFlag = False,
    max_invalid_share: Annotated[
        float | None, "skip invalid rows, up to this share of all rows (default: stop at the first)"
    ] = None,
    drop_columns: DropColumnsFlag = None,
    **read_options: ReadFlags,
) -> None:
    """Convert between formats, and count what the output format cannot store."""
    options = {"max_invalid_share": max_invalid_share, "drop_columns": drop_columns, **read_options}
    result = convert_records(input, output, format=format, split=split, overwrite=overwrite, **options)
    print_status(f"Wrote {result.record_count:,} tweets and {result.span_count:,} spans to {output}")
    print_job_counts(result)
