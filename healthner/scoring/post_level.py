"""Scores of whether a tweet has a mention at all, which is what `healthner counts` counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from healthner.scoring.intervals import Interval, compute_wilson_interval
from healthner.scoring.metrics import AlignedPrediction


@dataclass(frozen=True)
class PostScores:
    """A tweet is positive if it has a span, whatever its offsets. A ratio with a denominator of 0 is None.

    Attributes:
        true_positives: The number of tweets that are positive in the gold and in the predictions.
        false_positives: Those that are only predicted positive.
        false_negatives: Those that are only positive in the gold.
        sensitivity: The share of the gold's positive tweets that are predicted positive.
        ppv: The positive predictive value: the share of the predicted positive tweets that are positive in the gold.
        sensitivity_interval: Its 95% Wilson interval.
        ppv_interval: Likewise.
    """

    true_positives: int
    false_positives: int
    false_negatives: int
    sensitivity: float | None
    ppv: float | None
    sensitivity_interval: Interval
    ppv_interval: Interval


@dataclass(frozen=True)
class PostLevelScores(PostScores):
    """The scores for a span of any label, and in `by_label` those for each label."""

    by_label: dict[str, PostScores]


def score_posts(predictions: Sequence[AlignedPrediction]) -> PostLevelScores:
    # The label "" stands for any.
    gold_counts, predicted_counts, match_counts = Counter[str](), Counter[str](), Counter[str]()
    for item in predictions:
        gold, predicted = (
            {name for s in spans for name in ("", s.label)} for spans in (item.gold.spans, item.predicted)
        )
        gold_counts.update(gold)
        predicted_counts.update(predicted)
        match_counts.update(gold & predicted)

    def score_label(label: str) -> PostScores:
        match_count, totals = match_counts[label], (gold_counts[label], predicted_counts[label])
        lows, highs = compute_wilson_interval(np.full(2, match_count), np.array(totals))
        sensitivity, ppv = (match_count / total if total else None for total in totals)
        intervals = map(Interval, lows.tolist(), highs.tolist())
        return PostScores(match_count, totals[1] - match_count, totals[0] - match_count, sensitivity, ppv, *intervals)

    labels = sorted({*gold_counts, *predicted_counts} - {""})
    return PostLevelScores(**vars(score_label("")), by_label={label: score_label(label) for label in labels})
