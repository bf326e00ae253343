"""The scores of a set of predictions, as results and manifests contain them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrecisionRecallF1:
    """Micro-averaged scores under one matching rule."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class SpanScores:
    """The scores that need only offsets and labels.

    Attributes:
        strict: A match needs the same offsets and label.
        overlap: A match needs the same label, and spans that overlap or touch.
        support: The number of gold spans.
    """

    strict: PrecisionRecallF1
    overlap: PrecisionRecallF1
    support: int


@dataclass(frozen=True)
class Scores(SpanScores):
    """Span scores over all labels and for each label, and token-level scores.

    Attributes:
        by_label: The span scores of each label.
        tag: Scores over the B and I tags of whitespace tokens. None if the gold has no text.
        seqeval: seqeval's strict scores. None unless the gold has token-level labels.
        partial: A notice, if the corpus is an incomplete copy of a published one.
    """

    by_label: dict[str, SpanScores]
    tag: PrecisionRecallF1 | None = None
    seqeval: PrecisionRecallF1 | None = None
    partial: str | None = None
