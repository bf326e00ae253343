"""CSV and TSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from pathlib import Path

from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidRowError
from healthner.formats.compression import open_binary, open_text_writer
from healthner.formats.formulas import escape_formula, shift_mention_for_escaping, shift_spans_for_escaping
from healthner.formats.input_file import InputFile, open_input
from healthner.formats.rows import MAX_TEXT_LENGTH, HeaderMatcher, NumberedRows, ReadContext, WriteContext
from healthner.formats.table_writer import format_cell, spool_records
from healthner.formats.tables import (
    NumberedCells,
    find_header,
    is_own_header,
    iter_table_rows,
    make_missing_header_error,
    split_line,
)
from healthner.records import Record

# Shorter numbers at the start of consecutive lines may be part of a tweet.
_MIN_TWEET_ID_LENGTH = 10
_TRUNCATED_ROW_MESSAGE = "the file ends inside this row, so it may be truncated.\nCopy it again, or complete the row."


def read_delimited(file: InputFile, context: ReadContext) -> NumberedRows:
    csv.field_size_limit(8 * MAX_TEXT_LENGTH)
    lines, head = file.iter_lines(), file.head
    if not (match := find_header(head, context.header_matcher.is_header)):
        raise make_missing_header_error(file.name, lines, context.header_matcher)
    header_index, delimiter = match
    titles = (line for line in islice(lines, header_index) if line.strip(f"{delimiter} \r\n"))
    context.diagnostics[Diagnostic.TITLE_ROW] += sum(not line.lower().startswith("sep=") for line in titles)
    if delimiter == "\t" and _is_unquoted_tsv(head[header_index:]):
        cells: NumberedCells = enumerate(map(_split_unquoted, lines), header_index + 1)
    else:
        cells = _parse_lines(lines, delimiter, head[header_index], header_index + 1)
    yield from iter_table_rows(cells, True, context.diagnostics)


def read_table(path: Path, matcher: HeaderMatcher, encoding: str | None = None) -> NumberedRows:
    with open_input(path, encoding) as file:
        yield from read_delimited(file, ReadContext(matcher))


def _split_unquoted(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _can_be_unquoted_rows(rows: Sequence[Sequence[str]], header: Sequence[str]) -> bool:
    """healthner quotes its tables, and the width of a one-column row is no evidence."""
    return len(header) != 1 and not is_own_header(header) and all(len(cells) == len(header) for cells in rows)


def _is_unquoted_tsv(lines: Sequence[str]) -> bool:
    """Many programs write tabs with no quoting. Then every line is a complete row, and some quote is unbalanced."""
    header, *rows = (_split_unquoted(line) for line in lines if line.strip())
    if not _can_be_unquoted_rows(rows, header):
        return False
    # The last line of the sample may start a quoted cell that continues after it.
    cells = (cell for cells in rows[:-1] for cell in cells if cell.startswith('"'))
    return any(len(cell) == 1 or not cell.endswith('"') or '"' in cell[1:-1].replace('""', "") for cell in cells)


def _are_separate_rows(lines: Sequence[str], delimiter: str, header: Sequence[str]) -> bool:
    """Return whether the `lines` of one parsed row are complete rows that two stray quotes enclose."""
    rows = [line.split(delimiter) for line in lines]
    if not _can_be_unquoted_rows(rows, header):
        return False
    ids = [cells[0] for cells in rows]
    return delimiter == "\t" or (
        all(value.isdecimal() and len(value) < 2 * _MIN_TWEET_ID_LENGTH for value in ids)
        and all(len(right) >= _MIN_TWEET_ID_LENGTH or int(right) == int(left) + 1 for left, right in pairwise(ids))
    )


def _parse_lines(lines: Iterator[str], delimiter: str, header_line: str, line_number: int) -> NumberedCells:
    """Number each row by its first line. After a row with unbalanced quotes, parsing restarts at its second line."""
    header = split_line(header_line, delimiter)
    # In a header such as `id, text`, the space is part of the delimiter.
    skip_spaces = 0 < header_line.count(delimiter) == header_line.count(delimiter + " ")
    row_lines: list[str] = []
    pushed_back: list[str] = []

    def iter_lines() -> Iterator[str]:
        while (line := pushed_back.pop() if pushed_back else next(lines, None)) is not None:
            row_lines.append(line)
            yield line

    def create_reader() -> Iterator[list[str]]:
        return csv.reader(iter_lines(), delimiter=delimiter, skipinitialspace=skip_spaces, strict=True)

    reader, has_short_rows = create_reader(), False
    while True:
        try:
            if (cells := next(reader, None)) is None:
                return
            if len(row_lines) > 1 and _are_separate_rows(row_lines, delimiter, header):
                raise csv.Error("a quote encloses the rows after it")
            # Some programs omit empty cells at the end of a row, but then not only in the last row.
            is_short = 0 < len(cells) < len(header) and any(map(str.strip, cells))
            is_truncated = is_short and not has_short_rows and not row_lines[-1].endswith(("\n", "\r"))
            has_short_rows |= is_short
            yield line_number, InvalidRowError(_TRUNCATED_ROW_MESSAGE) if is_truncated else cells
        except csv.Error as error:
            problem = f"the row has unbalanced quotes ({error}).\nDouble each quote inside a quoted cell."
            is_unquoted = delimiter == "\t" and not is_own_header(header)
            yield line_number, _split_unquoted(row_lines[0]) if is_unquoted else InvalidRowError(problem)
            pushed_back.extend(reversed(row_lines[1:]))
            del row_lines[1:]
            reader = create_reader()
        line_number += len(row_lines)
        row_lines.clear()


def count_csv_rows(path: Path) -> int:
    """A line ends a row if the number of quotes up to it is even."""
    with open_binary(path) as file:
        return sum(quote_count % 2 == 0 for quote_count in accumulate(line.count(b'"') for line in file)) - 1


def _format_csv_cell(value: object) -> object:
    if type(value) is int or type(value) is float:
        return value
    if type(value) is bool:
        return "true" if value else "false"
    return escape_formula(value if type(value) is str else format_cell(value))


def write_cells(path: Path, rows: Iterable[Iterable[object]], delimiter: str = ",") -> None:
    with open_text_writer(path) as file:
        csv.writer(file, delimiter=delimiter).writerows(map(_format_csv_cell, row) for row in rows)


def write_delimited(path: Path, records: Iterable[Record], context: WriteContext, delimiter: str) -> None:
    shift_offsets = shift_mention_for_escaping if context.has_mention_rows else shift_spans_for_escaping
    with spool_records(records, path.parent, context) as table:
        write_cells(path, table.iter_cells(map(shift_offsets, table.iter_rows())), delimiter)
