"""Excel workbooks."""

import logging
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from healthner.diagnostics import Diagnostic
from healthner.errors import UnsupportedOutputError
from healthner.formats.input_file import InputFile, make_corruption_error
from healthner.formats.rows import NumberedRows, ReadContext, WriteContext
from healthner.formats.table_writer import format_cell, spool_records
from healthner.formats.tables import HEADER_SEARCH_ROWS, find_header, iter_table_rows, make_missing_header_error
from healthner.records import Record

logger = logging.getLogger(__name__)

# Characters that XML cannot represent, and an underscore that would be read as the start of an escape.
_ESCAPED_CHARACTER = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
_MAX_ROWS, _MAX_CELL_LENGTH = 1_048_575, 32_767
# A spreadsheet stores only 15 significant digits.
_MAX_EXACT_NUMBER = 1e15
_FAILED_RESULTS = (None, "#NAME?", "#VALUE!")

# The cells of each row, with its number.
_SheetRows = Iterator[tuple[int, list[Any]]]


def read_xlsx(file: InputFile, context: ReadContext) -> NumberedRows:
    """Read every sheet that has a matching header, and name the other sheets that are not empty."""
    is_header, searched_lines, skipped_titles, has_table = context.header_matcher.is_header, [], [], False
    with file.open_seekable() as stream:
        for title, rows in _open_sheets(stream, file.name, data_only=True).items():
            first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
            lines = ["\t".join(" ".join(format_cell(cell).split()) for cell in cells) for _, cells in first_rows]
            searched_lines += lines
            if match := find_header(lines, is_header):
                has_table, (_, header) = True, first_rows[match[0]]
                context.diagnostics[Diagnostic.TITLE_ROW] += sum(bool(line.strip()) for line in lines[: match[0]])
                indices = [index for index, cell in enumerate(header) if isinstance(cell, str) and is_header([cell])]
                table = _convert_text_cells(chain(first_rows[match[0] :], rows), indices, stream, file.name, title)
                yield from iter_table_rows(table, False, context.diagnostics)
            elif "".join(lines).strip():
                skipped_titles.append(title)
    if not has_table:
        raise make_missing_header_error(file.name, searched_lines, context.header_matcher)
    if skipped_titles:
        context.diagnostics[Diagnostic.SKIPPED_SHEET] += len(skipped_titles)
        logger.warning("%s: skipped the sheets with no recognized header: %s", file.name, ", ".join(skipped_titles))


def _convert_text_cells(
    rows: _SheetRows, indices: list[int], stream: IO[bytes], name: object, title: str
) -> _SheetRows:
    """A spreadsheet stores the tweet `2020` as a number, and `=) flu` as a formula with no valid result."""
    formula_rows = None
    for line, cells in rows:
        cells += [None] * (max(indices, default=-1) + 1 - len(cells))
        if missing_indices := [index for index in indices if cells[index] in _FAILED_RESULTS]:
            formula_rows = formula_rows or _open_sheets(stream, name, data_only=False)[title]
            formulas = dict(enumerate(next(row for number, row in formula_rows if number == line)))
            for index in missing_indices:
                cells[index] = formulas.get(index)
        yield line, [format_cell(cell) if index in indices else cell for index, cell in enumerate(cells)]


def _open_sheets(stream: IO[bytes], name: object, data_only: bool) -> dict[str, _SheetRows]:
    """openpyxl has no error class of its own: a damaged file raises those of zipfile, of the XML parser, and others."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    def convert_cell(value: Any) -> Any:
        if isinstance(value, str):
            return unescape(value)
        return float(value) if isinstance(value, int) and abs(value) >= _MAX_EXACT_NUMBER else value

    def iter_rows(sheet: Any) -> _SheetRows:
        sheet.reset_dimensions()  # some programs store incorrect dimensions
        try:
            yield from enumerate((list(map(convert_cell, row)) for row in sheet.iter_rows(values_only=True)), 1)
        except Exception as error:
            raise make_corruption_error(name, error) from None

    try:
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=data_only)
    except Exception as error:
        raise make_corruption_error(name, error) from None
    return {sheet.title: iter_rows(sheet) for sheet in workbook.worksheets}


def _is_native_value(value: object) -> bool:
    """Return whether a cell stores `value` exactly. It has no time zone."""
    if isinstance(value, int | float):
        return abs(value) < _MAX_EXACT_NUMBER and math.isfinite(value)
    return value is None or (isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None))


def write_xlsx(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet, escaped_character = workbook.create_sheet("tweets"), re.compile(_ESCAPED_CHARACTER)

    def create_cell(value: object, row_number: int) -> Any:
        if _is_native_value(value):
            return value
        text = escaped_character.sub(lambda match: f"_x{ord(match[0]):04X}_", format_cell(value))
        if row_number > _MAX_ROWS or len(text) > _MAX_CELL_LENGTH:
            sheet.close()
            raise UnsupportedOutputError(
                f"Row {row_number} exceeds the xlsx limits of {_MAX_ROWS:,} rows and {_MAX_CELL_LENGTH:,} characters "
                "per cell, where a control character counts as 7.\nWrite .csv or .parquet."
            )
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # never a formula or a rounded number
        return cell

    with spool_records(records, path.parent, context) as table:
        for row_number, values in enumerate(table.iter_cells(table.iter_rows())):
            sheet.append([create_cell(value, row_number) for value in values])
    workbook.save(path)
