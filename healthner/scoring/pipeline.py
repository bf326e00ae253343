"""Scoring of a set of predictions against gold records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast

from healthner.corpora.sources import DataSource, open_source
from healthner.diagnostics import Diagnostics
from healthner.formats.options import ReadOptions
from healthner.options import create_options
from healthner.scores import Scores
from healthner.scoring.alignment import ScoringReader
from healthner.scoring.bootstrap import ScoreIntervals, compute_score_intervals
from healthner.scoring.metrics import score_aligned_predictions
from healthner.scoring.post_level import PostLevelScores, score_posts
from healthner.storage.locations import get_package_directory
from healthner.storage.serialization import map_to_key


@dataclass(frozen=True, kw_only=True)
class ScoringResult(Scores):
    """`Scores`, with their intervals, the scores of whole tweets, and a description of the input.

    Attributes:
        intervals: The 95% bootstrap interval of each strict and overlap score, as in `intervals.strict.f1.low`.
        post_level: The `sensitivity` and `ppv` of whether a tweet has a span, with intervals, and `by_label`.
        record_count: The number of gold records.
        diagnostics: Counts of what was skipped or changed, such as predictions for unknown ids.
    """

    intervals: ScoreIntervals
    post_level: PostLevelScores
    record_count: int = map_to_key("tweets")
    diagnostics: Diagnostics = map_to_key("losses")


def score_predictions(
    gold: DataSource, predicted: DataSource | Iterable[list[Any]], *, split: str | None = None, **read_options: Any
) -> ScoringResult:
    """Score predicted spans against gold spans, joining the records by id.

    Args:
        gold: The labelled records, as any `source` of `read_records`.
        predicted: The predictions, likewise. A gold record with no prediction counts as missed. Or a list of spans for
            each gold record, in order, as a `Tagger` or the `transformers` pipeline returns them.
        split: The split to read, of each argument that has several.
        **read_options: As in `read_records`. `labels`, `rename_labels` and `encoding` apply to both sides, and the
            others to `gold`.

    Returns:
        Strict, overlap and token-level scores, overall and by label. `result.strict.f1` is the usual figure.

    Raises:
        SourceNotFoundError: A source or `split` does not exist.
        InvalidDataError: A file cannot be parsed, or a record is unlabelled.
        DataMismatchError: The two sides share no id, give one id different texts, or differ in their number of lists.
        InvalidOptionError: An option is unknown, or names a column or a label that the data lacks.
    """
    options = create_options(ReadOptions, read_options)
    gold_source, reader = open_source(gold, options), ScoringReader(options, split)
    records, (predictions,) = reader.read_runs(gold_source, [open_source(cast(DataSource, predicted))])
    scores = score_aligned_predictions(predictions, gold_source.info.partial)
    return ScoringResult(
        **vars(scores),
        intervals=compute_score_intervals(predictions),
        post_level=score_posts(predictions),
        record_count=len(records),
        diagnostics=+reader.diagnostics,
    )


def load_metric(**arguments: Any) -> Any:
    """Load the strict and overlap scores as an `evaluate` metric, offline.

    Args:
        **arguments: Those of `evaluate.load`, such as `keep_in_memory`.

    Returns:
        The metric. Its `predictions` and `references` have a list of spans for each text: `Span` objects, dicts of
        `start`, `end` and `label`, or entities of the `transformers` pipeline.

    Raises:
        OSError: The modules cache of `evaluate` is not writable.
    """
    import evaluate

    return evaluate.load(str(get_package_directory() / "scoring" / "span_metric.py"), **arguments)
