"""Atomic writing of records in any output format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidOptionError, OutputExistsError, UnsupportedOutputError
from healthner.formats.compression import is_compressed
from healthner.formats.offset_units import UnitSelector, add_ambiguous_mention_texts
from healthner.formats.offsets import OffsetUnit
from healthner.formats.registry import (
    FORMATS_BY_NAME,
    FORMATS_BY_SUFFIX,
    MENTIONS,
    OUTPUT_FORMATS,
    TABLE_FORMATS,
    Format,
    get_format_by_suffix,
)
from healthner.formats.rows import WriteContext
from healthner.options import check_choice
from healthner.records import ENRICHMENT_KEYS, PRETOKENIZED, Record
from healthner.storage.atomic import is_non_empty_directory, write_atomically


@dataclass
class WriteResult:
    """What was written.

    Attributes:
        record_count: The number of records that were written.
        span_count: The number of spans that were written.
        diagnostics: Counts of what was skipped or changed, such as spans that the format cannot store.
    """

    record_count: int = 0
    span_count: int = 0
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


def resolve_output_format(path: Path, format_name: str | None) -> Format:
    """Return the format `format_name`, or that of the suffix of `path`, after checking that it can be written there."""
    if format_name:
        check_choice("format", format_name, OUTPUT_FORMATS)
    if not (file_format := FORMATS_BY_NAME[format_name] if format_name else get_format_by_suffix(path)):
        hint = f"Use one of {' '.join(FORMATS_BY_SUFFIX)}, or pass --format."
        raise InvalidOptionError(f"{path} has no known format suffix.\n{hint}", "format")
    container_format = get_format_by_suffix(path) if file_format is MENTIONS else file_format
    if not container_format or (file_format is MENTIONS and container_format not in TABLE_FORMATS):
        suffixes = ", ".join(table_format.suffixes[0] for table_format in TABLE_FORMATS)
        raise InvalidOptionError(f"The format mentions is a table.\nEnd {path} in one of {suffixes}.", "output")
    if is_non_empty_directory(path):
        raise OutputExistsError(f"{path} is a non-empty directory, which is never replaced.\nChoose another name.")
    if path.is_dir() and not file_format.is_directory:
        raise OutputExistsError(f"{path} is a directory.\nName a file inside it.")
    if is_compressed(path) and (container_format.is_binary or container_format.is_directory):
        message = f"The format {container_format.name} cannot be compressed as {path.suffix}.\nRemove that suffix."
        raise InvalidOptionError(message, "output")
    return file_format


def write_file(
    path: Path, records: Iterable[Record], format_name: str | None = None, context: WriteContext | None = None
) -> WriteResult:
    """Write `records` to `path`, replacing any file there."""
    file_format, context = resolve_output_format(path, format_name), context or WriteContext()
    result = WriteResult(diagnostics=context.diagnostics)
    assert file_format.write
    try:
        with write_atomically(path) as temporary_path:
            file_format.write(temporary_path, _count_records(records, file_format, result), context)
    except UnicodeEncodeError as error:
        message = f"A record has a character that {path} cannot store ({error.reason}).\nWrite .jsonl instead."
        raise UnsupportedOutputError(message) from None
    diagnostics = result.diagnostics = +context.diagnostics
    result.record_count -= diagnostics[Diagnostic.EMPTY_TEXT]
    result.span_count -= diagnostics[Diagnostic.DROPPED_SPAN] + diagnostics[Diagnostic.OVERLAPPING_SPAN]
    return result


def _count_records(records: Iterable[Record], file_format: Format, result: WriteResult) -> Iterator[Record]:
    requires_text, stores_meta = file_format.requires_text, file_format.stores_meta
    stored_keys = set(ENRICHMENT_KEYS if file_format.stores_enrichment else ())
    unit_selector = UnitSelector([OffsetUnit.CODE_POINT])
    for record in records:
        if record.entities and unit_selector.is_undecided:
            record = add_ambiguous_mention_texts(record, unit_selector)
        if requires_text and record.text is None:
            message = f"Tweet {record.id} has no text, which {file_format.name} needs.\nWrite .jsonl instead."
            raise UnsupportedOutputError(message)
        if not stores_meta:
            result.diagnostics[Diagnostic.DROPPED_COLUMNS] += bool(record.meta.keys() - {PRETOKENIZED})
        if not file_format.stores_span_keys:
            result.diagnostics[Diagnostic.DROPPED_SPAN_KEYS] += sum(
                bool(span.extra and span.extra.keys() - stored_keys) for span in record.spans
            )
        if file_format is MENTIONS:
            result.diagnostics[Diagnostic.NO_SUBMISSION_ROW] += not record.entities
        result.record_count += 1
        result.span_count += len(record.entities or ())
        yield record
