"""Selection of the score below which a prediction is dropped."""

from collections.abc import Iterable, Sequence

from healthner.records import Record, filter_by_score
from healthner.scoring.matching import compute_strict_f1
from healthner.scoring.metrics import AlignedPrediction

_CANDIDATES = [step / 20 for step in range(20)]
# With fewer gold spans, noise decides which setting scores best.
_MIN_GOLD_SPANS = 100


def has_enough_spans_to_tune(gold: Iterable[Record]) -> bool:
    return sum(len(record.spans) for record in gold) >= _MIN_GOLD_SPANS


def select_threshold(predictions: Sequence[AlignedPrediction]) -> float:
    """Return the candidate with the best strict F1, after a moving average over three candidates."""
    if not has_enough_spans_to_tune(prediction.gold for prediction in predictions):
        return 0.0
    gold = [prediction.gold.spans for prediction in predictions]
    f1 = [
        compute_strict_f1(gold, (filter_by_score(prediction.predicted, candidate) for prediction in predictions))
        for candidate in _CANDIDATES
    ]
    smoothed = [sum(window) for window in zip([f1[0], *f1], f1, [*f1[1:], f1[-1]], strict=False)]
    return _CANDIDATES[smoothed.index(max(smoothed))]
