"""Reading, writing and converting files of records."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from healthner.corpora.opened_source import Source
from healthner.corpora.sources import DataSource, open_source
from healthner.diagnostics import Diagnostics
from healthner.formats.column_filter import remove_columns
from healthner.formats.invalid_rows import InvalidRowLog, JobResult, finish_job
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader, raise_error
from healthner.formats.rows import WriteContext
from healthner.formats.writer import WriteResult, write_file
from healthner.options import create_options
from healthner.records import Record
from healthner.storage.atomic import check_overwrite

# A submission has labels and no text.
_POLICY = ValidationPolicy(require_text=False, require_text_or_labels=True, accept_predictions=True)


class RecordList(list[Record]):
    """A list of records.

    Attributes:
        diagnostics: Counts of what reading skipped or changed, such as spans trimmed of whitespace.
    """

    diagnostics: Diagnostics


def read_records(source: DataSource, *, split: str | None = None, **read_options: Any) -> RecordList:
    """Read and validate the records of any supported format.

    Args:
        source: A file, a directory, a built dataset, a Hub id or `sample`; a list of those; or rows in memory.
        split: The split to read, if `source` has several.
        **read_options: `text_column`, `id_column`, `label_column_name`, `input_format`, `encoding`,
            `dataset_config_name`, `labels` and `rename_labels`, as the flags of the same names.

    Returns:
        A list of the records, in their original order, with the attribute `diagnostics`.

    Raises:
        SourceNotFoundError: `source` or `split` does not exist.
        InvalidDataError: A file cannot be parsed. For one invalid row it is an `InvalidRowError`.
        InvalidOptionError: An option is unknown, or names a column or a label that the data lacks.
    """
    reader = RecordReader(create_options(ReadOptions, read_options), _POLICY)
    records = RecordList(_stream_records(open_source(source, reader.options), split, reader))
    records.diagnostics = +reader.diagnostics
    return records


def write_records(
    records: Iterable[Record], output: str | Path, *, format: str | None = None, overwrite: bool = False
) -> WriteResult:
    """Write records atomically, in any supported format.

    Args:
        records: The records. An iterator is streamed.
        output: The path to write.
        format: A value of `--format`. By default, the suffix of `output` determines it.
        overwrite: Whether to replace an existing file.

    Returns:
        The numbers of records and spans, and counts of what the format cannot store.

    Raises:
        OutputExistsError: `output` exists and `overwrite` is false, or it is a non-empty directory.
        InvalidOptionError: The format is unknown.
        UnsupportedOutputError: The format cannot represent a record.
    """
    path = Path(output).expanduser()
    check_overwrite(path, overwrite)
    return write_file(path, records, format)


def convert_records(
    source: DataSource,
    output: Path,
    *,
    format: str | None,
    split: str | None,
    overwrite: bool,
    max_invalid_share: float | None,
    drop_columns: Sequence[str] | None,
    **read_options: Any,
) -> JobResult:
    """Stream `read_records` into `write_records`. Without `max_invalid_share`, an invalid row is an error."""
    with closing(InvalidRowLog(max_invalid_share or 0)) as invalid_rows:
        on_invalid_row = raise_error if max_invalid_share is None else invalid_rows.add
        reader = RecordReader(create_options(ReadOptions, read_options), _POLICY, on_invalid_row=on_invalid_row)
        opened_source = open_source(source, reader.options)
        opened_source.check_output(output)
        check_overwrite(output, overwrite)
        records = _stream_records(opened_source, split, reader)
        if max_invalid_share is not None:
            records = invalid_rows.iter_valid_records(records)
        context = WriteContext(arrow_types=reader.context.arrow_types)
        result = write_file(output, remove_columns(records, drop_columns), format, context)
        invalid_rows.save(output)
        return finish_job(result, reader.diagnostics, invalid_rows, output)


def _stream_records(source: Source, split: str | None, reader: RecordReader) -> Iterator[Record]:
    source.check_split(split)
    yield from source.read(reader, split)
    reader.label_mapper.check_labels()
