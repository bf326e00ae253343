"""A weighted vote on the spans of one text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from healthner.records import Span

# A labelled span leads each overlapping span by this weight.
_MIN_MARGIN = 0.4
# Where no span is labelled, one is masked from this weight.
_MIN_MASKED_WEIGHT = 0.05


class Votes(NamedTuple):
    """The spans of one source of evidence. Each counts `weight`, times its score if it has one."""

    spans: Sequence[Span]
    weight: float


def resolve_votes(sources: Iterable[Votes], min_weight: float) -> tuple[list[Span], list[Span]]:
    """Return the spans to label, which have `min_weight`, and those to mask. An empty label is never the winner."""
    weights: dict[Span, float] = defaultdict(float)
    for source in sources:
        for span in source.spans:
            weights[Span(span.start, span.end, span.label)] += source.weight * (span.score or 1)
    labelled = [
        span
        for span, weight in weights.items()
        if span.label and weight >= min_weight
        if all(weight - weights[rival] >= _MIN_MARGIN for rival in weights if rival != span and rival.overlaps(span))
    ]
    disputed = (span for span, weight in weights.items() if weight >= _MIN_MASKED_WEIGHT)
    return sorted(labelled), _merge_overlaps(span for span in disputed if not any(map(span.overlaps, labelled)))


def _merge_overlaps(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        first = merged.pop() if merged and merged[-1].overlaps(span) else span
        merged.append(Span(first.start, max(first.end, span.end), ""))
    return merged
