"""The bootstrap over tweets: intervals of one system's span scores, and a paired test of two systems."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from healthner.scoring.intervals import Interval
from healthner.scoring.matching import count_matches_by_label, count_strict_matches
from healthner.scoring.metrics import AlignedPrediction

DEFAULT_RESAMPLE_COUNT, _INTERVAL_RESAMPLE_COUNT = 10_000, 2000
_MAX_BATCH_ELEMENTS = 1 << 22
_QUANTILES = (0.025, 0.975)

Run = Sequence[AlignedPrediction]


@dataclass(frozen=True)
class BootstrapResult:
    """A difference in strict F1, with its 95% interval and two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class RuleIntervals:
    """The 95% intervals of the scores under one matching rule."""

    precision: Interval
    recall: Interval
    f1: Interval


@dataclass(frozen=True)
class SpanIntervals:
    strict: RuleIntervals
    overlap: RuleIntervals


@dataclass(frozen=True)
class ScoreIntervals(SpanIntervals):
    """Over all labels, and in `by_label` for each label."""

    by_label: dict[str, SpanIntervals]


def _resample_sums(rows: np.ndarray, frequencies: np.ndarray, resample_count: int, seed: int) -> np.ndarray:
    """Return the sum over each resample of the tweets. `frequencies` has the number of tweets with each of `rows`."""
    rng, batch_size = np.random.default_rng(seed), max(1, _MAX_BATCH_ELEMENTS // len(rows))
    sizes = (min(batch_size, resample_count - start) for start in range(0, resample_count, batch_size))
    weights = (rng.multinomial(frequencies.sum(), frequencies / frequencies.sum(), size) for size in sizes)
    return np.concatenate([np.tensordot(batch.astype(float), rows, 1) for batch in weights])


def _compute_scores(counts: np.ndarray) -> np.ndarray:
    """Replace the last axis, of true positives, false positives and false negatives, with precision, recall and F1."""
    true_positives, false_positives, false_negatives = np.moveaxis(counts, -1, 0)
    errors = (false_positives, false_negatives, (false_positives + false_negatives) / 2)
    return np.stack([true_positives / np.maximum(0.5, true_positives + error) for error in errors], axis=-1)


def compute_score_intervals(run: Run) -> ScoreIntervals:
    """Return percentile intervals. They are the same in each call."""
    tweets = Counter(tuple(sorted(count_matches_by_label(item.gold.spans, item.predicted).items())) for item in run)
    labels = {label: index for index, label in enumerate(sorted({label for tweet in tweets for label, _ in tweet}))}
    # By distinct tweet, label, rule and kind of count. The last label is the sum of the others.
    counts = np.zeros((len(tweets), len(labels) + 1, 2, 3))
    for row, tweet in zip(counts, sorted(tweets), strict=True):
        for label, matches in tweet:
            row[[labels[label], -1]] += matches
    sums = _resample_sums(counts, np.array([tweets[tweet] for tweet in sorted(tweets)]), _INTERVAL_RESAMPLE_COUNT, 0)
    bounds = np.moveaxis(np.quantile(_compute_scores(sums), _QUANTILES, axis=0), 0, -1).tolist()
    *by_label, total = (
        SpanIntervals(*(RuleIntervals(*(Interval(*pair) for pair in rule)) for rule in rules)) for rules in bounds
    )
    return ScoreIntervals(total.strict, total.overlap, dict(zip(labels, by_label, strict=True)))


def run_paired_bootstrap(
    runs: Sequence[Run], baseline_runs: Sequence[Run], resample_count: int = DEFAULT_RESAMPLE_COUNT, seed: int = 0
) -> BootstrapResult:
    """Compare the mean F1 of `runs` with that of `baseline_runs`. All list the same tweets in the same order."""
    tweets = zip(*runs, *baseline_runs, strict=True)
    counts = np.array([[count_strict_matches(item.gold.spans, item.predicted) for item in tweet] for tweet in tweets])

    def compute_differences(sums: np.ndarray) -> np.ndarray:
        f1 = _compute_scores(sums)[..., 2]
        return np.asarray(f1[..., : len(runs)].mean(axis=-1) - f1[..., len(runs) :].mean(axis=-1))

    rows, frequencies = np.unique(counts, axis=0, return_counts=True)
    differences = compute_differences(_resample_sums(rows, frequencies, resample_count, seed))
    low, high = np.quantile(differences, _QUANTILES).tolist()
    tail_count = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    p_value = min(1.0, 2 * (tail_count + 1) / (resample_count + 1))
    return BootstrapResult(float(compute_differences(counts.sum(axis=0))), low, high, p_value)
