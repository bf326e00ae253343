"""Formatting of results for the terminal. Results go to standard output, and status lines to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from healthner.diagnostics import Diagnostics, format_diagnostics
from healthner.hardware import is_main_process
from healthner.scores import Scores
from healthner.text.normalization import replace_control_characters

if TYPE_CHECKING:
    from healthner.formats.invalid_rows import JobResult
    from healthner.scoring.intervals import Interval
    from healthner.scoring.pipeline import ScoringResult
    from healthner.training.run_output import TrainingResult


def sanitize_message(message: str) -> str:
    """A message may quote a tweet, whose control characters a terminal would execute."""
    return "\n".join(map(replace_control_characters, message.split("\n")))


def print_status(message: str) -> None:
    if sys.stderr:  # print would fall back to standard output
        print(sanitize_message(message), file=sys.stderr)


def print_diagnostics(diagnostics: Diagnostics) -> None:
    for description, count in format_diagnostics(diagnostics).items():
        print_status(f"{description}: {count:,}")


def print_job_counts(result: "JobResult") -> None:
    print_diagnostics(result.diagnostics)
    if result.invalid_row_count:
        location = f", listed in {result.invalid_row_log}" if result.invalid_row_log else ""
        print_status(f"invalid rows skipped{location}: {result.invalid_row_count:,}")


def print_training_result(result: "TrainingResult") -> None:
    for split, scores in result.scores.items():
        print(f"\n{split} ({result.split_roles[split]})\n{format_scores(scores)}")
    if is_main_process():
        print_status(f"The model is in {result.model_directory}" if result.settings else "Nothing was trained.")


def print_space_location(directory: object, space_id: str | None) -> None:
    next_step = f"It is the Space {space_id}." if space_id else f"Upload it with `healthner push {directory} ID`."
    print_status(f"Wrote {directory}. {next_step}")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get four decimals. A column of strings is not parsed, even if it has a label such as `1e3`."""
    from tabulate import tabulate

    rows = [[replace_control_characters(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    columns = enumerate(zip(*rows, strict=True))
    text_columns = [index for index, column in columns if all(isinstance(cell, str) for cell in column)]
    return str(tabulate(rows, header, floatfmt=".4f", intfmt=",", disable_numparse=text_columns))


def format_scores(scores: Scores) -> str:
    rules = {"strict": scores.strict, "overlap": scores.overlap, "tag": scores.tag, "seqeval": scores.seqeval}
    rows = [[rule, *astuple(values)] for rule, values in rules.items() if values]
    sections = [format_table(["", "precision", "recall", "F1"], rows)]
    if len(scores.by_label) > 1:
        rows = [[label, *astuple(row.strict), row.overlap.f1, row.support] for label, row in scores.by_label.items()]
        sections.append(format_table(["strict", "precision", "recall", "F1", "overlap F1", "mentions"], rows))
    return "\n\n".join(filter(None, [*sections, scores.partial]))


def format_intervals(result: "ScoringResult") -> str:
    """Return the strict F1 and the post-level scores, with intervals, overall and for each of several labels."""

    def format_estimate(value: float | None, interval: "Interval") -> str:
        return "" if value is None else f"{value:.3f} ({interval.low:.3f}-{interval.high:.3f})"

    groups: dict[str, Any] = {"(any)": (result, result.intervals, result.post_level)}
    for label in result.by_label if len(result.by_label) > 1 else ():
        groups[label] = tuple(scores.by_label[label] for scores in groups["(any)"])
    rows = [
        [
            label,
            format_estimate(scores.strict.f1, intervals.strict.f1),
            format_estimate(posts.sensitivity, posts.sensitivity_interval),
            format_estimate(posts.ppv, posts.ppv_interval),
        ]
        for label, (scores, intervals, posts) in groups.items()
    ]
    return format_table(["95% intervals", "strict F1", "post-level sensitivity", "post-level PPV"], rows)
