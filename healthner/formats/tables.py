"""What the readers of CSV, TSV and xlsx share: header detection, and cells to rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError, InvalidRowError
from healthner.formats.columns import (
    ID_NAMES,
    RECORD_COLUMNS,
    REDDIT_POST_NAMES,
    TEXT_NAMES,
    TOKEN_NAMES,
    find_column,
    find_columns,
)
from healthner.formats.formulas import unescape_formula, unescape_row
from healthner.formats.options import ReadOptions
from healthner.formats.rows import HeaderMatcher, NumberedRows
from healthner.records import Row
from healthner.text.normalization import normalize_column_name

HEADER_SEARCH_ROWS = 20
_DELIMITERS = "\t,;|"
_MAX_HEADER_LENGTH = 100_000
_SUMMARY_NAMES = ("total", "totals", "totales", "grandtotal", "sum", "suma")
_UNIT = re.compile(r"\W+|\(\D*\)")

# The cells of each row, or the row's parse error, with its line number.
NumberedCells = Iterator[tuple[int, list[Any] | InvalidRowError]]


def make_header_matcher(options: ReadOptions) -> HeaderMatcher:
    """Match the header of a table of tweets."""

    def is_header(cells: Sequence[str]) -> bool:
        keys = tuple(cells)
        if name := options.text_column:
            return bool(find_column(keys, name) or find_column(keys, name.partition(".")[0]))
        has_id = find_column(keys, options.id_column) if options.id_column else find_columns(keys, ID_NAMES)
        return bool(
            find_columns(keys, TEXT_NAMES + TOKEN_NAMES + REDDIT_POST_NAMES)
            or (has_id and find_column(keys, "entities"))
        )

    return HeaderMatcher(is_header, "Add a header such as `id,text`, or name the text column with --text_column.")


def make_column_matcher(required_names: set[str], hint: str) -> HeaderMatcher:
    """Match a header whose normalized names include `required_names`."""
    return HeaderMatcher(lambda cells: required_names <= set(map(normalize_column_name, cells)), hint)


def split_line(line: str, delimiter: str) -> list[str]:
    """Parse one line on its own, so that a stray quote affects no other."""
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter), [])
    except csv.Error:
        return line.rstrip("\r\n").split(delimiter)


def find_header(lines: Sequence[str], is_header: Callable[[Sequence[str]], bool]) -> tuple[int, str] | None:
    """Return the header's index and delimiter.

    A title can match as a one-cell header, so a header with several cells is preferred. A tweet can contain a column
    name between commas, so below the first line that holds only if the next line has the delimiter too.
    """
    candidates = [
        (index, -len(cells), _DELIMITERS.index(delimiter))
        for index, line in enumerate(lines[:HEADER_SEARCH_ROWS])
        for delimiter in _DELIMITERS
        if is_header(cells := split_line(line[:_MAX_HEADER_LENGTH], delimiter))
    ]
    wide_candidates = [candidate for candidate in candidates if _is_wide_header(lines, *candidate)]
    if not candidates:
        return None
    index, _, delimiter_index = min(wide_candidates or candidates)
    return index, _DELIMITERS[delimiter_index]


def _is_wide_header(lines: Sequence[str], index: int, negative_width: int, delimiter_index: int) -> bool:
    next_line = next((line for line in lines[index + 1 :] if line.strip()), None)
    return negative_width < -1 and (next_line is None or index == 0 or _DELIMITERS[delimiter_index] in next_line)


def make_missing_header_error(name: object, first_lines: Iterable[str], matcher: HeaderMatcher) -> InvalidDataError:
    first_line = next((line.strip() for line in first_lines if line.strip()), "")
    return InvalidDataError(f"{name} has no recognized header; its first row is {first_line[:100]!r}.\n{matcher.hint}")


def is_own_header(cells: Iterable[str]) -> bool:
    """Another program may have reordered healthner's columns, changed their case, or added an index."""
    return {cell.strip().lower() for cell in cells}.issuperset(RECORD_COLUMNS)


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def iter_table_rows(numbered_cells: NumberedCells, is_delimited: bool, diagnostics: Diagnostics) -> NumberedRows:
    """The first item of `numbered_cells` is the header. Empty rows and repeated headers are skipped."""
    header: Any = next(numbered_cells)[1]
    has_escaped_formulas = is_delimited and is_own_header(header)
    names = _make_unique_names(_restore_own_header(header) if has_escaped_formulas else header)
    text_columns, id_columns = (find_columns(tuple(names), role_names) for role_names in (TEXT_NAMES, ID_NAMES))
    unnamed_columns = {name for name, cell in zip(names, header, strict=True) if _is_empty(cell)}
    repeated_headers = header, [f"\ufeff{header[0]}", *header[1:]]
    for line, cells in numbered_cells:
        if isinstance(cells, InvalidRowError):
            yield line, cells
        elif not "".join(cells).strip() if is_delimited else all(map(_is_empty, cells)):
            continue
        elif cells in repeated_headers:
            diagnostics[Diagnostic.REPEATED_HEADER] += 1
        elif (len(cells) > len(names) and not all(map(_is_empty, cells[len(names) :]))) or (
            is_delimited and len(cells) == 1 < len(names) - len(unnamed_columns)
        ):
            problem = f"the row has {len(cells)} cells, and the header has {len(names)}."
            yield line, InvalidRowError(f"{problem}\nQuote each text that contains the delimiter or a line break.")
        else:
            row = dict(zip(names, chain(cells, repeat("" if is_delimited else None)), strict=False))
            if unnamed_columns:
                row = {name: cell for name, cell in row.items() if name not in unnamed_columns or not _is_empty(cell)}
            if text_columns and not row[text_columns[0]] and _is_summary_row(row, text_columns, id_columns):
                diagnostics[Diagnostic.SUMMARY_ROW] += 1
            else:
                yield line, unescape_row(row) if has_escaped_formulas else row


def _restore_own_header(header: list[str]) -> list[str]:
    names = [unescape_formula(cell) for cell in header]
    for name in RECORD_COLUMNS:
        if name not in names:
            names[[cell.strip().lower() for cell in names].index(name)] = name
    return names


def _is_summary_row(row: Row, text_columns: Sequence[str], id_columns: Sequence[str]) -> bool:
    """A tweet may have an empty text. A row of totals says so, and a row of units has no id, and cells such as `%`."""
    cells = [str(cell).strip() for cell in row.values() if not _is_empty(cell)]
    if not all(_is_empty(row[name]) for name in text_columns):
        return False
    has_no_id = bool(id_columns) and _is_empty(row[id_columns[0]])
    return normalize_column_name(cells[0]) in _SUMMARY_NAMES or (has_no_id and all(map(_UNIT.fullmatch, cells)))


def _make_unique_names(header: Sequence[object]) -> list[str]:
    names, counts = [], Counter[str]()
    for number, cell in enumerate(header, 1):
        name = f"column {number}" if _is_empty(cell) else str(cell).strip()
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name} {number}")
    return names
