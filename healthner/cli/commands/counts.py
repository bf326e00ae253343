from pathlib import Path
from typing import Annotated, Any

from healthner.cli.flags import OverwriteFlag, SplitFlag, TaggedArgument
from healthner.cli.output import format_table, print_diagnostics, print_status
from healthner.formats.options import ReadOptions
from healthner.trends.local_dates import DateOrder
from healthner.trends.options import SelectionOptions
from healthner.trends.periods import Period
from healthner.trends.pipeline import count_mentions


def run_counts(
    tagged: TaggedArgument,
    *,
    output: Annotated[Path, "a .csv or .tsv file; a page of charts is written next to it, as .html"],
    by: Annotated[Period, "the period"] = "week",
    timezone: Annotated[str, "the time zone in which days begin, such as America/New_York"] = "UTC",
    date_column: Annotated[str | None, "a column or a path; `id` decodes X's ids (default: such as created_at)"] = None,
    date_order: Annotated[DateOrder | None, "for dates such as 01/02/2021"] = None,
    group_by: Annotated[str | None, "a column or a path, each of whose values is counted apart"] = None,
    pairs: Annotated[list[str] | None, "two labels, whose co-mentions are written to OUTPUT.pairs.csv"] = None,
    plot: Annotated[Path | None, "a .png, .svg or .pdf file (default: OUTPUT.png)"] = None,
    no_retweets: Annotated[bool, "exclude retweets and other reposts"] = False,
    split: SplitFlag = None,
    overwrite: OverwriteFlag = False,
    **options: Annotated[Any, SelectionOptions, ReadOptions],
) -> None:
    """Count the tweets that mention each label and each concept or term in each period, with intervals and alerts."""
    options |= {"by": by, "timezone": timezone, "date_column": date_column, "date_order": date_order}
    options |= {"group_by": group_by, "pairs": pairs, "plot": plot, "no_retweets": no_retweets}
    result = count_mentions(tagged, output, split=split, overwrite=overwrite, **options)
    rows = [(label, term or "(any)", count) for label, term, count in result.list_most_common(15)]
    print(format_table(["label", "term", "tweets"], rows))
    print_diagnostics(result.diagnostics)
    print_status("Dates from " + ", ".join(f"{name}: {count:,}" for name, count in result.date_sources.items()))
    print_status(f"Counted {result.record_count:,} tweets by {by}, in {timezone}. Alerts: {result.alert_count:,}")
    paths = filter(None, (output, result.pairs_path, result.page_path, result.plot_path))
    print_status(f"Wrote {', '.join(map(str, paths))}")
