"""Plain text with one tweet per line, optionally with inline annotations."""

import re
from collections.abc import Iterable
from pathlib import Path

from healthner.diagnostics import Diagnostic
from healthner.formats.compression import open_text_writer
from healthner.formats.input_file import InputFile
from healthner.formats.rows import NumberedRows, ReadContext, WriteContext
from healthner.records import Record, remove_overlaps
from healthner.text.normalization import replace_control_characters

_LINE_BREAK = re.compile(r"[\r\n]")


def read_lines(file: InputFile, context: ReadContext) -> NumberedRows:
    """An empty line is a row too, so that ids are line numbers."""
    return ((line_number, {"text": line.rstrip("\r\n")}) for line_number, line in enumerate(file.iter_lines(), 1))


def write_lines(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    with open_text_writer(path) as file:
        for record in records:
            line, replacement_count = _LINE_BREAK.subn(" ", record.text_or_empty)
            context.diagnostics[Diagnostic.DROPPED_SPAN] += len(record.spans)
            context.diagnostics[Diagnostic.CHANGED_LINE_BREAKS] += bool(replacement_count)
            file.write(f"{line}\n")


def to_annotated_line(record: Record) -> str:
    """Format a record for display, as `tengo [asma](ENFERMEDAD)`. Of two spans that overlap, the longer is shown."""
    text, parts, consumed = record.text_or_empty, [], 0
    for span in remove_overlaps(record.spans):
        parts.append(f"{text[consumed : span.start]}[{record.get_mention(span)}]({span.label})")
        consumed = span.end
    return replace_control_characters("".join(parts) + text[consumed:]) + "\n"


def write_annotated_lines(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    with open_text_writer(path) as file:
        for record in records:
            context.diagnostics[Diagnostic.OVERLAPPING_SPAN] += len(record.spans) - len(remove_overlaps(record.spans))
            file.write(to_annotated_line(record))
