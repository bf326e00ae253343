"""The value of each record in the `group_by` column."""

from healthner.errors import InvalidOptionError
from healthner.formats.columns import find_meta_path, get_nested_value
from healthner.formats.table_writer import format_cell
from healthner.records import Record

MAX_GROUP_COUNT = 10_000


class GroupReader:
    def __init__(self, column: str) -> None:
        self._column = column
        self._values: set[str] = set()
        # The columns of the records so far, until one has `column`.
        self._other_columns: dict[str, None] | None = {}

    def get_group(self, record: Record) -> str:
        """A record that lacks the column is in the group ""."""
        if not (path := find_meta_path(record.meta, self._column)):
            if self._other_columns is not None:
                self._other_columns.update(dict.fromkeys(record.meta))
            return ""
        self._other_columns, value = None, get_nested_value(record.meta, path)
        if isinstance(value, float):  # pandas stores an integer column with empty cells as floats
            value = None if value != value else int(value) if value.is_integer() else value
        self._values.add(group := " ".join(format_cell(value).split()))
        self._check_group_count()
        return group

    def merge(self, other: "GroupReader") -> None:
        self._values |= other._values
        self._check_group_count()
        if other._other_columns is None:
            self._other_columns = None

    def _check_group_count(self) -> None:
        if len(self._values) > MAX_GROUP_COUNT:
            message = f"The column {self._column!r} has over {MAX_GROUP_COUNT:,} values."
            raise InvalidOptionError(f"{message}\nGroup by one with fewer, such as a region.", "group_by")

    def check_column(self) -> None:
        """Call it after the last record."""
        if self._other_columns is not None:
            message = f"No tweet has a column {self._column!r} for --group_by."
            raise InvalidOptionError(f"{message}\nChoose from: {', '.join(self._other_columns) or 'none'}.", "group_by")
