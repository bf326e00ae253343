"""Precision, recall and F1 of spans, by the SocialDisNER organisers' rules. They need no text."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from healthner.records import Span
from healthner.scores import PrecisionRecallF1, Scores, SpanScores

# True positives, false positives and false negatives.
_Matches = tuple[int, int, int]


@dataclass
class MatchCounts:
    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0

    def add(self, true_positives: int, false_positives: int, false_negatives: int) -> None:
        self.true_positives += true_positives
        self.false_positives += false_positives
        self.false_negatives += false_negatives

    def compute_scores(self) -> PrecisionRecallF1:
        predicted_count = self.true_positives + self.false_positives
        gold_count = self.true_positives + self.false_negatives
        return PrecisionRecallF1(
            precision=self.true_positives / max(1, predicted_count),
            recall=self.true_positives / max(1, gold_count),
            f1=2 * self.true_positives / max(1, predicted_count + gold_count),
        )


def count_strict_matches(gold: Iterable[Span], predicted: Iterable[Span]) -> _Matches:
    gold, predicted = set(gold), set(predicted)
    match_count = len(gold & predicted)
    return match_count, len(predicted) - match_count, len(gold) - match_count


def _count_overlap_matches(gold: set[Span], predicted: set[Span]) -> _Matches:
    """The organisers count matching pairs, with inclusive end offsets, so adjacent spans match."""
    if not gold or not predicted:
        return 0, len(predicted), len(gold)
    gold_counts = count_overlaps(gold, predicted, include_adjacent=True)
    return sum(gold_counts), count_overlaps(predicted, gold, include_adjacent=True).count(0), gold_counts.count(0)


def count_overlaps(spans: Iterable[Span], others: Collection[Span], include_adjacent: bool = False) -> list[int]:
    """Return how many of `others` overlap each of `spans`."""
    starts, ends = sorted([other.start for other in others]), sorted([other.end for other in others])
    margin = int(include_adjacent)
    return [bisect_left(starts, span.end + margin) - bisect_right(ends, span.start - margin) for span in spans]


def compute_strict_f1(gold: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> float:
    totals = MatchCounts()
    for counts in map(count_strict_matches, gold, predicted):
        totals.add(*counts)
    return totals.compute_scores().f1


def count_matches_by_label(gold: Iterable[Span], predicted: Iterable[Span]) -> dict[str, tuple[_Matches, _Matches]]:
    """Return the strict and the overlap counts of each label in one text."""
    spans_by_label: dict[str, tuple[set[Span], set[Span]]] = defaultdict(lambda: (set(), set()))
    for side, spans in enumerate((gold, predicted)):
        for span in spans:
            spans_by_label[span.label][side].add(span)
    return {
        key: (count_strict_matches(*sides), _count_overlap_matches(*sides)) for key, sides in spans_by_label.items()
    }


def score_spans(gold: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> Scores:
    """Compute the scores that need no text. Each argument has the spans of each text, in the same order."""
    strict: dict[str, MatchCounts] = defaultdict(MatchCounts)
    overlap: dict[str, MatchCounts] = defaultdict(MatchCounts)
    for sides in zip(gold, predicted, strict=True):
        for label, (strict_matches, overlap_matches) in count_matches_by_label(*sides).items():
            strict[label].add(*strict_matches)
            overlap[label].add(*overlap_matches)

    def score_labels(labels: Iterable[str]) -> SpanScores:
        strict_total, overlap_total = MatchCounts(), MatchCounts()
        for label in labels:
            strict_total.add(**vars(strict[label]))
            overlap_total.add(**vars(overlap[label]))
        support = strict_total.true_positives + strict_total.false_negatives
        return SpanScores(strict_total.compute_scores(), overlap_total.compute_scores(), support)

    return Scores(**vars(score_labels(strict)), by_label={label: score_labels([label]) for label in sorted(strict)})
