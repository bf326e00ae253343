import sys
from pathlib import Path
from typing import Annotated

from healthner.cli.flags import DropColumnsFlag, FormatFlag, ModelArgument, ReadFlags, SplitFlag
from healthner.cli.output import print_job_counts, print_status
from healthner.models.base import Runtime
from healthner.tagging.batch_job import DEFAULT_MAX_INVALID_SHARE, tag_files


def run_tag(
    model: ModelArgument,
    input: Annotated[list[str], "files, directories, datasets or Hub ids; - is standard input"],
    *,
    output: Annotated[Path | None, "the output file (default: JSON Lines on standard output)"] = None,
    format: FormatFlag = None,
    split: SplitFlag = None,
    runtime: Annotated[Runtime, "`exact` runs in full precision, and every member of an ensemble"] = "auto",
    min_score: Annotated[float | None, "drop spans with a lower score (default: the model's threshold)"] = None,
    overwrite: Annotated[bool, "replace the output, or a different job's unfinished chunks"] = False,
    max_invalid_share: Annotated[
        float, "exit with an error if a larger share of rows is invalid; the output is kept"
    ] = DEFAULT_MAX_INVALID_SHARE,
    drop_columns: DropColumnsFlag = None,
    **read_options: ReadFlags,
) -> None:
    """Find the mentions in tweets. A job with an --output resumes when it is run again."""
    path = None if output == Path("-") else output
    options = {"format": format, "split": split, "overwrite": overwrite, **read_options}
    options |= {"max_invalid_share": max_invalid_share, "drop_columns": drop_columns}
    result = tag_files(model, input, path or sys.stdout.buffer, runtime=runtime, min_score=min_score, **options)
    if path and result.is_written:
        print_status(f"Wrote {result.record_count:,} tweets with {result.span_count:,} mentions to {path}")
    print_job_counts(result)
