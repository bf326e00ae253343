"""LLM-EKA's first stage: selection of the gold tweets that prompts contain."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from healthner.corpora.splits import sample_shots
from healthner.errors import InvalidDataError
from healthner.records import Record, Span

_MAX_ENTITIES = 6
# Under-sampling stops at this many mentions per label, so that one rare label does not remove most tweets.
_MIN_MENTIONS = 20
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])\s+|\n")
_MIN_EXCERPT_WORDS = 6


def select_demonstrations(records: Sequence[Record], domain_labels: Sequence[str], seed: int) -> list[Record]:
    """Select tweets whose entities all have domain labels, under-sampled towards the rarest label's count."""
    candidates = [
        record
        for record in records
        if 0 < len(record.spans) <= _MAX_ENTITIES and all(span.label in domain_labels for span in record.spans)
    ]
    if not candidates:
        raise InvalidDataError(
            f"No training tweet has 1 to {_MAX_ENTITIES} entities, all of {', '.join(domain_labels)}.\n"
            "Add labels to --domain_labels, or drop the others with --labels."
        )
    label_counts = Counter(span.label for record in candidates for span in record.spans)
    return sample_shots(candidates, max(min(label_counts.values()), _MIN_MENTIONS), seed)


def extract_excerpt(record: Record) -> Record:
    """Return the first sufficiently long sentence that has an entity, or else `record`.

    An LLM imitates the length of its demonstration, and a longer tweet has more entities that were not requested.
    """
    text = record.text_or_empty
    gaps = (Span(*match.span(), "") for match in _SENTENCE_BOUNDARY.finditer(text))
    boundaries = [0, *(gap.end for gap in gaps if not any(map(gap.overlaps, record.spans))), len(text)]
    for start, end in pairwise(boundaries):
        spans = [Span(s.start - start, s.end - start, s.label) for s in record.spans if start <= s.start < end]
        if spans and len(text[start:end].split()) >= _MIN_EXCERPT_WORDS:
            return replace(record, text=text[start:end], entities=spans)
    return record
