"""Detection of an input file's format, and dispatch to its reader."""

import csv
import re
from contextlib import suppress
from pathlib import Path

from healthner.errors import InvalidDataError
from healthner.formats import brat, conll, jsonl, registry, submission
from healthner.formats.columns import ID_NAMES, find_columns
from healthner.formats.compression import get_format_suffix
from healthner.formats.input_file import InputFile, open_input
from healthner.formats.options import ReadOptions
from healthner.formats.registry import Format
from healthner.formats.rows import HeaderMatcher, NumberedRows, ReadContext
from healthner.formats.tables import find_header

UNSUPPORTED_SUFFIXES = (
    ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".rtf", ".pdf", ".xml", ".html", ".tar", ".tgz",
    ".7z", ".rar", ".pkl", ".rds", ".sav", ".dta", ".feather", ".arrow", ".sqlite",
)  # fmt: skip
_JSON_START = re.compile(r'\{\s*("|$)|\[\s*(\{|$)')
# The share of rows that must have as many cells as the header, in a file whose suffix does not name a table.
_MIN_TABLE_CONSISTENCY = 0.8


def read_rows(path: Path, options: ReadOptions, context: ReadContext) -> NumberedRows:
    if not options.input_format and brat.is_brat_file(path):
        yield from brat.read_brat(path, options.encoding, context.diagnostics)
        return
    with open_input(path, options.encoding) as file:
        name = options.input_format
        file_format = registry.FORMATS_BY_NAME[name] if name else _detect_format(file, context.header_matcher)
        assert file_format.read
        yield from file_format.read(file, context)


def _detect_format(file: InputFile, matcher: HeaderMatcher) -> Format:
    suffix_format = registry.get_format_by_suffix(file.path)
    if suffix_format and suffix_format.is_suffix_conclusive:
        return suffix_format
    if (suffix := get_format_suffix(file.path)) in UNSUPPORTED_SUFFIXES:
        raise InvalidDataError(f"{file.name}: {suffix} files are not supported.\nSave it as .csv, .xlsx or .jsonl.")
    head = file.head
    first_line = next((line.strip() for line in head if line.strip()), "")
    if jsonl.X_ARCHIVE_PREFIX.match(first_line):
        return registry.JSON
    if suffix_format in (registry.JSON, registry.JSONL) or _JSON_START.match(first_line):
        has_more_objects = any(line.startswith('{"') for line in head[1:])
        is_multiline = (first_line == "{" and not has_more_objects) or (
            suffix_format is registry.JSON and not jsonl.is_json(first_line or "0")
        )
        return registry.JSON if is_multiline or first_line.startswith("[") else registry.JSONL
    if find_header(head, submission.is_header):
        return registry.SUBMISSION
    is_table = _is_table(head, matcher, allow_one_column=suffix_format is not registry.LINES)
    if conll.is_conll(head) and (not is_table or conll.is_conll([first_line])):
        return registry.CONLL
    return registry.CSV if is_table else suffix_format or registry.LINES


def _is_table(lines: list[str], matcher: HeaderMatcher, allow_one_column: bool) -> bool:
    """A tweet can contain any column name, so the rows after a header must also have its number of cells."""
    if not (match := find_header(lines, matcher.is_header)):
        return False
    index, delimiter = match
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(filter(None, csv.reader(lines[index:], delimiter=delimiter)))
    if not rows or len(header := rows[0]) == 1:
        return allow_one_column and index == 0
    if delimiter == "\t" and index == 0:
        return True
    # The lines above a header are skipped, so there it needs the further evidence of an id column.
    has_names = all(len(cell.split()) <= 3 for cell in header) and bool(
        index == 0 or find_columns(tuple(header), ID_NAMES)
    )
    consistent_count = sum(len(cells) == len(header) for cells in rows)
    return has_names and len(rows) > 1 and consistent_count >= _MIN_TABLE_CONSISTENCY * len(rows)


def estimate_row_count(path: Path) -> int | None:
    file_format = registry.get_format_by_suffix(path)
    with suppress(Exception):  # reading the file reports the error
        if file_format and file_format.count_rows and path.is_file():
            return file_format.count_rows(path)
    return None
