"""What the writers of tables share: a row for each record or mention, and a column for each key of `meta`."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from healthner.formats.columns import RECORD_COLUMNS, rename_reserved_columns
from healthner.formats.json_values import to_json_text
from healthner.formats.mention_rows import LEADING_COLUMNS, MENTION_COLUMNS, iter_mention_rows
from healthner.formats.rows import WriteContext
from healthner.records import Record, Row

# Larger batches are slower, since the garbage collector inspects each row that it finds alive.
_BATCH_SIZE = 200


class SpooledTable:
    """The rows are pickled, which keeps their types, into an anonymous file that only this process reads."""

    def __init__(self, spool: IO[bytes], records: Iterable[Record], has_mention_rows: bool) -> None:
        self._spool, self._batch_count = spool, 0
        # The Python types of each column's values. They are not recorded for RECORD_COLUMNS.
        names = MENTION_COLUMNS if has_mention_rows else RECORD_COLUMNS
        self.column_types: dict[str, set[type]] = defaultdict(set, {name: set() for name in names})
        # The keys that at least one span has.
        self.span_keys: set[str] = set()
        rows = self._iter_mention_rows(records) if has_mention_rows else map(self._to_row, records)
        while batch := list(islice(rows, _BATCH_SIZE)):
            pickle.dump(batch, spool)
            self._batch_count += 1

    def _iter_mention_rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for row in chain.from_iterable(map(iter_mention_rows, records)):
            for name, value in row.items():
                self.column_types[name].add(type(value))
            yield row
        self.column_types = {n: set() for n in LEADING_COLUMNS if n in self.column_types} | self.column_types

    def _to_row(self, record: Record) -> Row:
        row = record.to_dict()
        if meta := row.pop("meta", None):
            row |= (meta := rename_reserved_columns(meta, RECORD_COLUMNS))
            for name, value in meta.items():
                self.column_types[name].add(type(value))
        if record.entities:
            self.span_keys.update(*row["entities"])
        return row

    def iter_batches(self) -> Iterator[list[Row]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._batch_count))

    def iter_rows(self) -> Iterator[Row]:
        return chain.from_iterable(self.iter_batches())

    def iter_cells(self, rows: Iterable[Row]) -> Iterator[list[object]]:
        """Yield the header, then the cells of each of `rows`."""
        yield list(self.column_types)
        for row in rows:
            yield list(map(row.get, self.column_types))


@contextmanager
def spool_records(records: Iterable[Record], directory: Path, context: WriteContext) -> Iterator[SpooledTable]:
    """Buffer the rows in a temporary file in `directory`, since the columns are known only after the last record."""
    with tempfile.TemporaryFile(dir=directory) as spool:
        yield SpooledTable(spool, records, context.has_mention_rows)


def format_cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    text = to_json_text(value)
    # JSON has a date, a decimal or bytes as a string, with no escapes.
    return text[1:-1] if text[0] == '"' else text
