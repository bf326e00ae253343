from collections.abc import Mapping
from typing import Annotated

from healthner.cli.flags import JsonFlag, ReadFlags
from healthner.cli.output import format_table, print_json, sanitize_message
from healthner.corpora.statistics import compute_statistics
from healthner.errors import InvalidDataError
from healthner.formats.options import ReadOptions


def run_check(
    data: Annotated[list[str], "a dataset or a directory, or a file for each split"],
    *,
    tokenizer: Annotated[str | None, "also count the spans that this encoder's tokenizer cannot express"] = None,
    split: Annotated[str | None, "check only this split"] = None,
    json: JsonFlag = False,
    **read_options: ReadFlags,
) -> None:
    """Validate a corpus, and show its statistics. The exit status is non-zero if any row is invalid."""
    subword_tokenizer = None
    if tokenizer:
        from healthner.models.pretrained import load_tweet_tokenizer

        subword_tokenizer = load_tweet_tokenizer(tokenizer)
    statistics = compute_statistics(data, ReadOptions(**read_options), split, subword_tokenizer)
    summaries = {name: split_statistics.summarize() for name, split_statistics in statistics.splits.items()}
    shared_texts, errors = statistics.count_shared_texts(), statistics.error_messages
    if json:
        print_json({"splits": summaries, "shared_texts": shared_texts, "bad_rows": errors})
    else:
        sections = [
            _format_counts("", {name: summary["counts"] for name, summary in summaries.items()}),
            _format_counts("label", {name: summary["labels"] for name, summary in summaries.items()}),
            format_table(["splits", "shared texts"], shared_texts.items()) if shared_texts else "",
            sanitize_message("\n".join(errors)),
        ]
        print(*filter(None, sections), sep="\n\n")
    if statistics.invalid_row_count:
        raise InvalidDataError(
            f"Invalid rows: {statistics.invalid_row_count:,}.\nCorrect or remove them before training."
        )


def _format_counts(title: str, counts_by_split: Mapping[str, Mapping[str, int]]) -> str:
    keys = dict.fromkeys(key for counts in counts_by_split.values() for key in counts)
    rows = [[key, *(counts.get(key, 0) for counts in counts_by_split.values())] for key in keys]
    return format_table([title, *counts_by_split], rows)
