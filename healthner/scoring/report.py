"""An HTML page with the error analysis of one or two systems."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from healthner.corpora.sources import open_source
from healthner.diagnostics import Diagnostics
from healthner.errors import InvalidDataError, InvalidOptionError
from healthner.formats.options import ReadOptions
from healthner.formats.reader import RecordReader
from healthner.options import check_minimum
from healthner.records import collect_mentions
from healthner.scores import Scores
from healthner.scoring.alignment import ScoringReader
from healthner.scoring.bootstrap import run_paired_bootstrap
from healthner.scoring.confusion import ErrorType, count_error_types, count_label_pairs
from healthner.scoring.error_analysis import (
    ERROR_KINDS,
    TaggingMistake,
    count_recall_by_group,
    iter_mistakes,
    iter_segments,
)
from healthner.scoring.metrics import AlignedPrediction, score_aligned_predictions
from healthner.storage.atomic import check_overwrite, write_text
from healthner.text.normalization import normalize_term
from healthner.text.templates import render_page

_MIN_REVIEW_SCORE, _MAX_REVIEW_COUNT = 0.9, 200
_FREQUENT_ERROR_COUNT = 20


@dataclass
class _SystemAnalysis:
    name: str
    scores: Scores
    # Shuffled, by kind.
    mistakes: dict[str, list[TaggingMistake]]
    recall: dict[str, tuple[int, int]]
    # Spurious predictions with a high score, which may be annotation errors. The highest score comes first.
    review_candidates: list[TaggingMistake]
    frequent_errors: list[tuple[ErrorType, int]]
    label_pairs: Counter[tuple[str, str]]


def write_report(
    gold: str,
    prediction_files: Sequence[str],
    output: Path,
    *,
    split: str | None,
    train_file: str | None,
    example_count: int,
    overwrite: bool,
    options: ReadOptions,
) -> Diagnostics:
    """Write the page to `output`, with `example_count` tweets for each kind of error."""
    if len(prediction_files := list(dict.fromkeys(prediction_files))) > 2:
        raise InvalidOptionError("A report shows at most two systems.\nUse `healthner compare` for more.", "predicted")
    check_minimum("examples", example_count, 0)
    gold_source, reader = open_source(gold, options), ScoringReader(options, split)
    sources = list(map(open_source, prediction_files))
    train_source = open_source(train_file) if train_file else gold_source
    for source in (gold_source, train_source, *sources):
        source.check_output(output)
    check_overwrite(output, overwrite)
    records, runs = reader.read_runs(gold_source, sources)
    if any(record.text is None for record in records):
        raise InvalidDataError(f"{gold} contains no texts to show.\nPass the corpus itself as the gold.")
    training_terms = None
    if train_file or ("train" in gold_source.splits and split not in (None, "train")):
        mentions = collect_mentions(train_source.read(RecordReader(options), "train"))
        training_terms = {normalize_term(mention) for mention, _ in mentions}
    names = _get_system_names(prediction_files)
    page = render_page(
        "healthner.scoring",
        "report.html",
        gold=" ".join(filter(None, [Path(gold).name, split])),
        record_count=len(records),
        partial=gold_source.info.partial,
        systems=[_analyze_system(name, run, training_terms) for name, run in zip(names, runs, strict=True)],
        kinds=ERROR_KINDS,
        iter_segments=iter_segments,
        example_count=example_count,
        min_review_score=_MIN_REVIEW_SCORE,
        max_review_count=_MAX_REVIEW_COUNT,
        bootstrap=run_paired_bootstrap(runs[1:], runs[:1]) if runs[1:] else None,
    )
    write_text(output, page)
    return reader.diagnostics


def _get_system_names(files: Sequence[str]) -> list[str]:
    """The page may be shared, so use one path component: the file's name, or its directory's if those are equal."""
    names = [Path(file).name for file in files]
    return names if len(set(names)) == len(names) else [Path(file).absolute().parent.name for file in files]


def _analyze_system(
    name: str, predictions: list[AlignedPrediction], training_terms: set[str] | None
) -> _SystemAnalysis:
    mistakes, error_counts = [], Counter[ErrorType]()
    for prediction in predictions:
        mistakes += (tweet_mistakes := list(iter_mistakes(prediction)))
        error_counts.update(count_error_types(prediction, tweet_mistakes))
    random.Random(0).shuffle(mistakes)
    by_kind = {kind: [mistake for mistake in mistakes if mistake.kind == kind] for kind in ERROR_KINDS}
    candidates = [mistake for mistake in by_kind["spurious"] if (mistake.span.score or 0) >= _MIN_REVIEW_SCORE]
    candidates.sort(key=lambda mistake: -(mistake.span.score or 0))
    recall = count_recall_by_group(predictions, training_terms)
    scores, frequent_errors = score_aligned_predictions(predictions), error_counts.most_common(_FREQUENT_ERROR_COUNT)
    return _SystemAnalysis(name, scores, by_kind, recall, candidates, frequent_errors, count_label_pairs(predictions))
