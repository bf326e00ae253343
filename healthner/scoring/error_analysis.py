"""The IAI paper's error analysis: errors by kind, and recall by group of mentions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from healthner.records import Record, Span
from healthner.scoring.matching import count_overlaps
from healthner.scoring.metrics import AlignedPrediction
from healthner.text.normalization import normalize_term

ERROR_KINDS = {
    "missed": "a gold span that no prediction overlaps",
    "spurious": "a prediction that overlaps no gold span",
    "boundary": "a gold span that a prediction overlaps, with other offsets",
    "label": "the correct offsets, with another label",
}
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\ufe0f]")
_OPEN_HASHTAG = re.compile(r"#\w*\Z")
_LONG_MENTION_WORDS = 4
# The characters to show on each side of a mistake. An ordinary tweet is shown completely.
_CONTEXT_LENGTH = 400

_MentionFilter = Callable[[Record, Span], object]


@dataclass
class TaggingMistake:
    kind: str
    prediction: AlignedPrediction
    # The gold span if one is missing from the prediction, and otherwise the predicted span.
    span: Span


def iter_mistakes(prediction: AlignedPrediction) -> Iterator[TaggingMistake]:
    gold_spans, gold_set, predicted_set = prediction.gold.spans, set(prediction.gold.spans), set(prediction.predicted)
    false_positives = [span for span in prediction.predicted if span not in gold_set]
    false_negatives = [span for span in gold_spans if span not in predicted_set]
    mislabelled_ranges = {(span.start, span.end) for span in false_positives}
    for span, overlap_count in zip(false_negatives, count_overlaps(false_negatives, false_positives), strict=True):
        kind = "label" if (span.start, span.end) in mislabelled_ranges else "boundary" if overlap_count else "missed"
        yield TaggingMistake(kind, prediction, span)
    overlap_counts = (count_overlaps(false_positives, spans) for spans in (false_negatives, gold_spans))
    for span, missed_count, gold_count in zip(false_positives, *overlap_counts, strict=True):
        if not missed_count:
            yield TaggingMistake("boundary" if gold_count else "spurious", prediction, span)


def _build_group_filters(training_terms: set[str] | None) -> dict[str, _MentionFilter]:
    filters: dict[str, _MentionFilter] = {
        "all": lambda record, span: True,
        f"long ({_LONG_MENTION_WORDS} words or more)": lambda record, span: (
            len(record.get_mention(span).split()) >= _LONG_MENTION_WORDS
        ),
        "in a hashtag": lambda record, span: _OPEN_HASHTAG.search(
            record.text_or_empty[max(0, span.start - 140) : span.start + 1]
        ),
        "acronyms": lambda record, span: record.get_mention(span).isupper() and len(record.get_mention(span)) <= 6,
        "beside an emoji": lambda record, span: _EMOJI.search(
            record.text_or_empty[max(0, span.start - 2) : span.end + 2]
        ),
    }
    if training_terms is not None:
        filters["unseen in training"] = lambda record, span: (
            normalize_term(record.get_mention(span)) not in training_terms
        )
    return filters


def count_recall_by_group(
    predictions: Sequence[AlignedPrediction], training_terms: set[str] | None
) -> dict[str, tuple[int, int]]:
    """Return (strict true positives, gold mentions) for each group. `training_terms` are normalized."""
    filters, true_positives, totals = _build_group_filters(training_terms), Counter[str](), Counter[str]()
    for prediction in predictions:
        predicted_set = set(prediction.predicted)
        for span in prediction.gold.spans:
            groups = [group for group, is_member in filters.items() if is_member(prediction.gold, span)]
            totals.update(groups)
            true_positives.update(groups if span in predicted_set else ())
    return {group: (true_positives[group], totals[group]) for group in filters}


def iter_segments(mistake: TaggingMistake) -> Iterator[tuple[str, str, str]]:
    """Split the text around `mistake` as (text, state, labels). A state is plain, right, gold, predicted or both."""
    prediction, text = mistake.prediction, mistake.prediction.gold.text_or_empty
    low = max(0, mistake.span.start - _CONTEXT_LENGTH)
    high = min(len(text), mistake.span.end + _CONTEXT_LENGTH, low + 3 * _CONTEXT_LENGTH)
    spans_by_side = {
        side: [span for span in spans if span.start < high and low < span.end]
        for side, spans in (("gold", prediction.gold.spans), ("predicted", prediction.predicted))
    }
    offsets = {offset for spans in spans_by_side.values() for span in spans for offset in (span.start, span.end)}
    yield "…" * (low > 0), "plain", ""
    for start, end in pairwise(sorted({low, high, *(offset for offset in offsets if low < offset < high)})):
        covering = {side: {s for s in spans if s.start <= start < s.end} for side, spans in spans_by_side.items()}
        sides = [side for side in covering if covering[side]]
        state = "plain" if not sides else sides[0] if len(sides) == 1 else "both"
        labels = "; ".join(f"{side}: {label}" for side in sides for label in sorted({s.label for s in covering[side]}))
        yield text[start:end], "right" if sides and covering["gold"] == covering["predicted"] else state, labels
    yield "…" * (high < len(text)), "plain", ""
