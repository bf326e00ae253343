"""SocialDisNER's table of mentions, which is also its submission format: one row for each span."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError, InvalidRowError
from healthner.formats.compression import open_text_writer
from healthner.formats.formulas import escape_formula, unescape_formula
from healthner.formats.input_file import InputFile
from healthner.formats.rows import NumberedRows, ReadContext, WriteContext, parse_tweet_id
from healthner.formats.tables import HEADER_SEARCH_ROWS, find_header, split_line
from healthner.records import Record, Row
from healthner.text.normalization import normalize_column_name

_HEADER = ["tweets_id", "begin", "end", "type", "extraction"]
# The accepted normalized names of each column of _HEADER.
_COLUMN_NAMES = [("tweetsid", "tweetid", "id"), ("begin", "start"), ("end",), ("type", "label"), ("extraction",)]
# pandas may write an integer as a float.
_OFFSET = re.compile(r"\s*(\d{1,9})(?:[.,]0+)?\s*")
# SMM4H's gold files list a tweet that has no mention with these in place of its offsets.
_PLACEHOLDERS = {"-", "", "NA", "nan"}
_ROW_START = re.compile(r"\d{6,}+[\s,;|]+\d")


def _find_column_indices(cells: Sequence[str]) -> list[int | None]:
    names = list(map(normalize_column_name, cells))
    return [next((names.index(name) for name in accepted if name in names), None) for accepted in _COLUMN_NAMES]


def is_header(cells: Sequence[str]) -> bool:
    return None not in _find_column_indices(cells)[:4] and "text" not in map(normalize_column_name, cells)


def parse_mentions(text: str, file: object) -> NumberedRows:
    """Parse each line separately, since real submissions do not quote the quotes and line breaks in `extraction`."""
    lines = re.split(r"\r\n|\n|\r", text)
    if not (match := find_header(lines[:HEADER_SEARCH_ROWS], is_header)):
        raise InvalidDataError(f"{file} has no header `{' '.join(_HEADER)}`.\nAdd it as the first line.")
    header_index, delimiter = match
    header, *rows = (split_line(line, delimiter) for line in lines[header_index:])
    column_indices, first_line = _find_column_indices(header), header_index + 2
    for line_number, cells in enumerate(rows, first_line):
        if cells == header or not "".join(cells).strip():
            continue
        values = [cells[index] if index is not None and index < len(cells) else "" for index in column_indices]
        tweet_id, start, end, label, mention = (unescape_formula(value) for value in values)
        tweet_id, label = tweet_id.strip(), label.strip()
        offsets = [_OFFSET.fullmatch(value) for value in (start, end)]
        try:
            if offsets[0] and offsets[1] and tweet_id and label:
                span = {"start": int(offsets[0][1]), "end": int(offsets[1][1]), "label": label, "text": mention or None}
                yield line_number, {"id": parse_tweet_id(tweet_id), "entities": [span]}
            elif tweet_id and len(cells) > 3 and {start.strip(), end.strip()} <= _PLACEHOLDERS:
                yield line_number, {"id": parse_tweet_id(tweet_id), "entities": []}
            elif line_number == first_line or len(cells) > 3 or _ROW_START.match(lines[line_number - 1]):
                raise InvalidRowError("the row lacks an id, integer offsets or a type.\nCorrect the row.")
            # Any other line continues the previous row's `extraction`.
        except InvalidRowError as error:
            yield line_number, error


def read_submission(file: InputFile, context: ReadContext) -> NumberedRows:
    """Yield one row for each tweet, numbered by the line of its first mention."""
    rows_by_id: dict[str, tuple[int, Row]] = {}
    for line_number, row in parse_mentions("".join(file.iter_lines()), file.name):
        if isinstance(row, InvalidRowError):
            yield line_number, row
        else:
            _, merged_row = rows_by_id.setdefault(row["id"], (line_number, {"id": row["id"], "entities": []}))
            merged_row["entities"] += row["entities"]
    yield from rows_by_id.values()


def write_submission(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    with open_text_writer(path) as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(_HEADER)
        for record in records:
            context.diagnostics[Diagnostic.NO_SUBMISSION_ROW] += not record.entities
            for span in record.spans:
                mention = " ".join(record.get_mention(span).split())
                tweet_id, label, mention = map(escape_formula, (record.id, span.label, mention))
                writer.writerow([tweet_id, span.start, span.end, label, mention])
