"""Conversion of the rows of any format to records: a tool's rows to plain ones, and those through a RowParser."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NoReturn

from healthner.diagnostics import Diagnostics
from healthner.errors import DataMismatchError, InvalidOptionError, InvalidRowError
from healthner.formats.columns import find_path, get_nested_value
from healthner.formats.label_mapper import LabelMapper
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.row_parser import RowParser
from healthner.formats.rows import NumberedRows, ReadContext
from healthner.formats.tables import make_header_matcher
from healthner.formats.tools.recognition import select_conversion
from healthner.records import Record, Row

# A record, with the file and the line that it came from.
LocatedRecord = tuple[Record, object, int]

# The numbers of first rows that identify a tool, and that determine the roles of the columns.
_TOOL_SAMPLE_SIZE, _LAYOUT_SAMPLE_SIZE = 20, 1000
_MAX_SAMPLE_CHARACTERS = 2_000_000
_COLUMN_OPTIONS = ("text_column", "id_column", "label_column_name")


def raise_error(error: InvalidRowError) -> NoReturn:
    raise error


class RecordReader:
    """Applies `options` and `policy` to rows. An invalid row is passed to `on_invalid_row`, which may raise it."""

    def __init__(
        self,
        options: ReadOptions | None = None,
        policy: ValidationPolicy | None = None,
        diagnostics: Diagnostics | None = None,
        on_invalid_row: Callable[[InvalidRowError], None] = raise_error,
    ) -> None:
        self.options, self.policy = options or ReadOptions(), policy or ValidationPolicy()
        self.diagnostics = Diagnostics() if diagnostics is None else diagnostics
        self.label_mapper = LabelMapper(self.options, self.diagnostics)
        self.context = ReadContext(make_header_matcher(self.options), self.diagnostics)
        self._on_invalid_row = on_invalid_row

    def iter_records(
        self,
        rows: NumberedRows,
        file: object,
        id_locations: dict[str, str],
        id_prefix: str = "",
        trust_offsets: bool = False,
    ) -> Iterator[LocatedRecord]:
        """`id_locations` accumulates each id's first location. A row with no id gets `id_prefix` and its number."""
        sample, rows = _read_sample(self._iter_plain_rows(rows), _LAYOUT_SAMPLE_SIZE)
        self._check_column_options(sample, file)
        parser = RowParser(sample, self.options, self.policy, self.diagnostics, trust_offsets)
        mapper, require_unique_ids = self.label_mapper, self.policy.require_unique_ids
        for row_number, (line, row) in enumerate(rows, 1):
            try:
                if isinstance(row, InvalidRowError):
                    raise row
                record = parser.parse_row(row, id_prefix, row_number)
                if require_unique_ids:
                    _register_id(record.id, f"{file}, line {line}", id_locations)
            except InvalidRowError as error:
                self._on_invalid_row(InvalidRowError(error.problem, error.file or file, error.line or line))
                continue
            if mapper.is_active and record.entities:
                record.entities = mapper.map_spans(record.entities)
            yield record, file, line

    def _iter_plain_rows(self, rows: NumberedRows) -> NumberedRows:
        if self.policy.positional_ids is not None:
            rows = _identify_span_lists(rows, self.policy.positional_ids)
        sample, rows = _read_sample(rows, _TOOL_SAMPLE_SIZE)
        convert, is_needed = select_conversion(sample, self.options, self.policy, self.diagnostics)
        paths = [name for option in _COLUMN_OPTIONS if (name := getattr(self.options, option))]
        value: Any
        for line, value in rows:
            if type(value) is dict and not paths and not is_needed(value):
                yield line, value
            elif isinstance(value, InvalidRowError | str):
                yield line, {"text": value} if isinstance(value, str) else value
            else:
                try:
                    value = {str(key): cell for key, cell in value.items()}
                    plain_rows: list[Any] = [
                        _add_nested_fields(row, value, paths)
                        for row in (convert(value) if is_needed(value) else [value])
                    ]
                except InvalidRowError as error:
                    plain_rows = [error]
                except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
                    problem = 'this is neither a tweet nor a record.\nWrite it as {"id": "1", "text": "..."}.'
                    plain_rows = [InvalidRowError(problem)]
                yield from ((line, row) for row in plain_rows)

    def _check_column_options(self, sample: list[Row], file: object) -> None:
        for option in _COLUMN_OPTIONS:
            if (name := getattr(self.options, option)) and sample and not any(find_path(row, name) for row in sample):
                if option == "label_column_name" and not self.policy.require_labels and self.policy.require_text:
                    continue  # a test split may be unlabelled
                keys = ", ".join(dict.fromkeys(str(key) for row in sample for key in row))
                raise InvalidOptionError(f"{file} has no column {name!r} for --{option}.\nChoose from: {keys}.", option)


def _identify_span_lists(rows: NumberedRows, ids: Sequence[str]) -> NumberedRows:
    """A tagger returns a list of spans for each text, with no id. Any other row passes through."""
    list_count = 0
    for line, row in rows:
        if isinstance(row, list):
            list_count += 1
            if list_count > len(ids):
                continue
            row = {"id": ids[list_count - 1], "entities": row}
        yield line, row
    if list_count not in (0, len(ids)):
        raise DataMismatchError(
            f"There are {list_count:,} lists of predicted spans for {len(ids):,} gold tweets.\n"
            "Pass one list for each gold tweet, in order, or rows that have an id."
        )


def _read_sample(rows: NumberedRows, size: int) -> tuple[list[Row], NumberedRows]:
    """Return the objects among the first `size` rows, and an iterator over all `rows`."""
    first_rows, character_count = [], 0
    for line, row in rows:
        first_rows.append((line, row))
        if isinstance(row, dict):
            character_count += sum(len(cell) for cell in row.values() if isinstance(cell, str))
        if len(first_rows) == size or character_count > _MAX_SAMPLE_CHARACTERS:
            break
    return [row for _, row in first_rows if isinstance(row, dict)], chain(first_rows, rows)


def _add_nested_fields(row: Row, original: Row, names: list[str]) -> Row:
    """Add a column for each of `names` that is a path into `row`, into its `meta`, or into the tool's `original`."""
    for name in names:
        for container, path_name in ((row, name), (row, f"meta.{name}"), (original, name)):
            if path := find_path(container, path_name):
                row = row if container is row and not path[1:] else row | {name: get_nested_value(container, path)}
                break
    return row


def _register_id(tweet_id: str, location: str, id_locations: dict[str, str]) -> None:
    if tweet_id in id_locations:
        raise InvalidRowError(f"the id {tweet_id} duplicates that of {id_locations[tweet_id]}.\nUse unique ids.")
    id_locations[tweet_id] = location
