"""All scores of the predictions for gold records: those of spans, and those of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from healthner.records import PRETOKENIZED, Record, Span
from healthner.scores import PrecisionRecallF1, Scores
from healthner.scoring.matching import MatchCounts, score_spans
from healthner.text.tag_schemes import encode_spans
from healthner.text.tokenization import split_on_whitespace, tokenize_record


@dataclass
class AlignedPrediction:
    """A gold record with the spans predicted for it."""

    gold: Record
    predicted: list[Span]


def score_aligned_predictions(predictions: Sequence[AlignedPrediction], partial: str | None = None) -> Scores:
    """Compute the span scores, and the token-level scores that the gold allows."""
    gold = [prediction.gold for prediction in predictions]
    scores = score_spans((record.spans for record in gold), (prediction.predicted for prediction in predictions))
    has_text = bool(gold) and all(record.text is not None for record in gold)
    is_pretokenized = has_text and all(record.meta.get(PRETOKENIZED) for record in gold)
    return replace(
        scores,
        tag=_score_tags(predictions) if has_text else None,
        seqeval=_score_with_seqeval(predictions) if is_pretokenized else None,
        partial=partial,
    )


def _score_tags(predictions: Sequence[AlignedPrediction]) -> PrecisionRecallF1:
    """Compute IAI's micro scores over the B and I tags of whitespace tokens."""
    counts = MatchCounts()
    for prediction in predictions:
        offsets = split_on_whitespace(prediction.gold.text_or_empty)
        tags = (encode_spans(offsets, spans, "iob2") for spans in (prediction.gold.spans, prediction.predicted))
        for gold_tag, predicted_tag in zip(*tags, strict=True):
            if gold_tag != predicted_tag:
                counts.add(0, predicted_tag != "O", gold_tag != "O")
            elif gold_tag != "O":
                counts.true_positives += 1
    return counts.compute_scores()


def _score_with_seqeval(predictions: Sequence[AlignedPrediction]) -> PrecisionRecallF1:
    from seqeval.metrics.v1 import precision_recall_fscore_support
    from seqeval.scheme import IOBES

    gold_tags, predicted_tags = [], []
    for prediction in predictions:
        offsets = tokenize_record(prediction.gold)
        gold_tags.append(encode_spans(offsets, prediction.gold.spans))
        predicted_tags.append(encode_spans(offsets, prediction.predicted))
    # seqeval's mode="strict" calls this function.
    values = precision_recall_fscore_support(gold_tags, predicted_tags, average="micro", scheme=IOBES, zero_division=0)
    return PrecisionRecallF1(*map(float, values[:3]))
