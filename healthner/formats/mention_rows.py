"""The rows of a table that has one for each mention, for R and spreadsheets."""

from collections.abc import Iterator

from healthner.formats.columns import rename_reserved_columns
from healthner.records import ENRICHMENT_KEYS, Record, Row

MENTION_COLUMNS = ("id", "start", "end", "label", "mention", "score")
# It is not called `text`, so that the table is not read back as a file of tweets, with one duplicate for each mention.
POST_TEXT_COLUMN = "post_text"
# In the order of the table. The tweets' other columns follow.
LEADING_COLUMNS = (*MENTION_COLUMNS, *ENRICHMENT_KEYS, POST_TEXT_COLUMN)


def iter_mention_rows(record: Record) -> Iterator[Row]:
    """A further key of a span gets the prefix `span_`."""
    tweet = {POST_TEXT_COLUMN: record.text, **rename_reserved_columns(record.meta, LEADING_COLUMNS)}
    for span in record.spans:
        values = (record.id, span.start, span.end, span.label, record.get_mention(span), span.score)
        extra = {key if key in ENRICHMENT_KEYS else f"span_{key}": value for key, value in (span.extra or {}).items()}
        yield dict(zip(MENTION_COLUMNS, values, strict=True)) | extra | rename_reserved_columns(tweet, extra)
