"""Rows, which every format's reader yields, and the contexts that readers and writers receive."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from healthner.diagnostics import Diagnostics
from healthner.errors import InvalidRowError
from healthner.records import Row

# Each row with its line number. An unparsable row is yielded as an error, so that reading can continue.
NumberedRows = Iterator[tuple[int, Row | InvalidRowError]]
# The Arrow type of each column of the Parquet files that have been read.
ArrowTypes = dict[str, Any]

MAX_TEXT_LENGTH = 1_000_000
# A reader that has seen the complete file passes its tag scheme under this key.
SCHEME_KEY = "tag scheme"

_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d+|\d{16,}[.,]0+")


class HeaderMatcher(NamedTuple):
    is_header: Callable[[Sequence[str]], bool]
    # The next step for a user whose table has no such header.
    hint: str


@dataclass
class ReadContext:
    header_matcher: HeaderMatcher
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    arrow_types: ArrowTypes = field(default_factory=dict)


@dataclass
class WriteContext:
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    # Those of the input. They are complete only after the last record.
    arrow_types: ArrowTypes = field(default_factory=dict)
    # Whether the spans are known to be a model's.
    is_prediction: bool = False
    # Whether a table gets a row for each mention, and not for each record.
    has_mention_rows: bool = False


def parse_tweet_id(value: object) -> str:
    """Return an empty string for an empty cell."""
    if isinstance(value, float):
        if value != value:  # NaN
            return ""
        value = int(value) if value.is_integer() and abs(value) < 1e15 else f"{value:E}" if value > 1e14 else value
    tweet_id = "" if value is None else str(value).strip()
    if not tweet_id.isdigit() and _ROUNDED_NUMBER.fullmatch(tweet_id):
        raise InvalidRowError(
            f"the id {tweet_id} was rounded, as spreadsheets round long numbers.\n"
            "Export the ids again from their source, with the column's type set to text."
        )
    return tweet_id
