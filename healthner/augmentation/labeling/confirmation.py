"""The stricter test that an instance's labels pass before it is published."""

from collections.abc import Sequence
from dataclasses import replace

from healthner.records import Record, Span

# A key of `Record.meta`: the mentions that are trained on, but that keep the instance out of a published split.
UNCONFIRMED_MENTIONS = "unconfirmed_mentions"
# From this probability, a tagger's candidate with other offsets or another label casts doubt on a span.
_MIN_RIVAL_SCORE = 0.05


def flag_unconfirmed_mentions(
    record: Record, confirmed_spans: Sequence[Span] | None, candidates: Sequence[Span]
) -> Record:
    """`confirmed_spans` are those of independent sources, or None if there is none. `candidates` are the tagger's."""
    rivals = [span for span in candidates if (span.score or 0) > _MIN_RIVAL_SCORE and span not in record.spans]
    mentions = [
        record.get_mention(span)
        for span in record.spans
        if (confirmed_spans is not None and span not in confirmed_spans) or any(map(span.overlaps, rivals))
    ]
    return replace(record, meta=record.meta | {UNCONFIRMED_MENTIONS: mentions}) if mentions else record
