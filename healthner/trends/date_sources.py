"""Selection of the column, or the id, that gives a record's date."""

from healthner.errors import InvalidRowError
from healthner.formats.columns import DATE_NAMES, ID_NAMES, find_columns, find_meta_path, get_nested_value
from healthner.formats.rows import parse_tweet_id
from healthner.formats.tools.twitter import has_x_columns
from healthner.records import Record
from healthner.text.normalization import normalize_column_name
from healthner.trends.dates import decode_snowflake_id

_ID_SOURCE = "X ids"


class DateSource:
    """An id is decoded only if it is known to be X's: Mastodon's look the same, and would give wrong dates."""

    def __init__(self, date_column: str | None, id_column: str | None, has_x_ids: bool) -> None:
        self._date_column, self._has_x_ids = date_column, has_x_ids
        id_names = (*ID_NAMES, normalize_column_name(id_column or "id"))
        self._is_id_requested = date_column is not None and normalize_column_name(date_column) in id_names

    def find_date(self, record: Record) -> tuple[str, object]:
        """Return the name of the source, and its value."""
        if self._date_column:
            return self._find_requested_date(record, self._date_column)
        name = next(iter(find_columns(tuple(record.meta), DATE_NAMES)), None)
        if name and not _is_missing(record.meta[name]):
            return name, record.meta[name]
        if self._has_x_ids or has_x_columns(record):
            return _ID_SOURCE, decode_snowflake_id(record.id)
        problem = f"its {name} is empty" if name else f"none among its columns ({', '.join(['id', *record.meta])})"
        raise InvalidRowError(
            f"tweet {record.id} has no date: {problem}.\n"
            "Name the column with --date_column. If the ids are X's, --date_column id decodes them."
        )

    def _find_requested_date(self, record: Record, name: str) -> tuple[str, object]:
        path = find_meta_path(record.meta, name)
        if self._is_id_requested:
            tweet_id = parse_tweet_id(get_nested_value(record.meta, path)) if path else record.id
            return _ID_SOURCE, decode_snowflake_id(tweet_id)
        if not path:
            raise InvalidRowError(f"there is no column {name!r}.\nChoose from: {', '.join(['id', *record.meta])}.")
        if not _is_missing(value := get_nested_value(record.meta, path)):
            return name, value
        if has_x_columns(record):
            return _ID_SOURCE, decode_snowflake_id(record.id)
        raise InvalidRowError(f"tweet {record.id} has no date: its {name} is empty.\nCorrect or remove the row.")


def _is_missing(value: object) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())
