"""Ranges of an instance whose label is unknown. Training computes no loss on them, where it would otherwise teach O."""

import json
from collections.abc import Iterable
from dataclasses import replace

from healthner.errors import InvalidDataError
from healthner.records import Record, Span

# A key of `Record.meta`. Its value is a list of objects with `start`, `end` and `text`.
MASKED_SPANS = "masked_spans"


def get_masked_spans(record: Record) -> list[Span]:
    """Their labels are empty. One that overlaps an entity, as after a correction by the user, is left out."""
    items, length = record.meta.get(MASKED_SPANS) or [], len(record.text_or_empty)
    try:
        # A table's cell has the list as JSON.
        items = json.loads(items) if isinstance(items, str) else items
        spans = [Span(int(item["start"]), int(item["end"]), "") for item in items]
    except (KeyError, TypeError, ValueError):
        spans = []
    if items and not (spans and all(0 <= span.start < span.end <= length for span in spans)):
        raise InvalidDataError(
            f"The `{MASKED_SPANS}` of the tweet {record.id} must be a list of objects with a `start` and an `end` "
            f"from 0 to {length}.\nCorrect it, or remove the key."
        )
    return [span for span in spans if not any(map(span.overlaps, record.spans))]


def replace_masked_spans(record: Record, spans: Iterable[Span]) -> Record:
    """Without `spans`, the result's `meta` lacks the key."""
    items = [{"start": span.start, "end": span.end, "text": record.get_mention(span)} for span in spans]
    meta = {key: value for key, value in record.meta.items() if key != MASKED_SPANS}
    return replace(record, meta=meta | {MASKED_SPANS: items} if items else meta)
