"""Which labels are taken for which, and which errors repeat."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from healthner.records import Span
from healthner.scoring.error_analysis import TaggingMistake
from healthner.scoring.matching import count_overlaps
from healthner.scoring.metrics import AlignedPrediction


class ErrorType(NamedTuple):
    """Errors that differ only in their tweet and in letter case. A side with no span has empty strings."""

    kind: str
    gold_mention: str
    gold_label: str
    predicted_mention: str
    predicted_label: str


def _find_counterparts(spans: Iterable[Span], others: Iterable[Span]) -> Iterator[Span | None]:
    """Yield the one of `others` that is most like each of `spans`, or None if none overlaps it."""
    others = sorted(others)
    starts, max_ends = [other.start for other in others], list(accumulate((other.end for other in others), max))
    for span in spans:
        nearby = others[bisect_right(max_ends, span.start) : bisect_left(starts, span.end)]
        ranks = {o: (abs(o.start - span.start) + abs(o.end - span.end), o.label != span.label) for o in nearby}
        yield min(filter(span.overlaps, nearby), key=ranks.__getitem__, default=None)


def count_label_pairs(predictions: Iterable[AlignedPrediction]) -> Counter[tuple[str, str]]:
    """Count (gold label, predicted label), by overlap. A span that overlaps none of the other side pairs with ""."""
    counts = Counter[tuple[str, str]]()
    for item in predictions:
        gold, predicted = item.gold.spans, item.predicted
        pairs = zip(gold, _find_counterparts(gold, predicted), strict=True)
        counts.update((span.label, other.label if other else "") for span, other in pairs)
        overlap_counts = zip(predicted, count_overlaps(predicted, gold), strict=True)
        counts.update(("", span.label) for span, count in overlap_counts if not count)
    return counts


def count_error_types(prediction: AlignedPrediction, mistakes: Sequence[TaggingMistake]) -> Counter[ErrorType]:
    """`mistakes` are those of `prediction`."""

    def describe_span(span: Span | None) -> tuple[str, str]:
        return (" ".join(prediction.gold.get_mention(span).lower().split()), span.label) if span else ("", "")

    spans, gold = [mistake.span for mistake in mistakes], set(prediction.gold.spans)
    counterparts = (_find_counterparts(spans, others) for others in (gold, set(prediction.predicted) - gold))
    return Counter(
        ErrorType(mistake.kind, *describe_span(gold_span), *describe_span(predicted_span))
        for mistake, gold_span, predicted_span in zip(mistakes, *counterparts, strict=True)
    )
