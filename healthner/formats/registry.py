"""The list of formats: each one's name, suffixes, reader, writer and capabilities."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from healthner.formats import brat, conll, delimited, jsonl, lines, parquet, socialdisner, submission, xlsx
from healthner.formats.compression import get_format_suffix, open_binary
from healthner.formats.input_file import InputFile
from healthner.formats.rows import NumberedRows, ReadContext, WriteContext
from healthner.formats.tools import doccano, label_studio
from healthner.records import Record, Row
from healthner.text.tag_schemes import Scheme

Writer = Callable[[Path, Iterable[Record], WriteContext], None]


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...] = ()
    read: Callable[[InputFile, ReadContext], NumberedRows] | None = None
    write: Writer | None = None
    # Estimates the row count for a progress bar, much faster than reading.
    count_rows: Callable[[Path], int] | None = None
    # A suffix of this format is trusted without inspecting the content.
    is_suffix_conclusive: bool = False
    # The format compresses its content itself, so it takes no compression suffix.
    is_binary: bool = False
    is_directory: bool = False
    requires_text: bool = False
    stores_meta: bool = True
    stores_span_keys: bool = False
    # Whether it stores the keys that `enrich` adds, if not all.
    stores_enrichment: bool = False


def _count_lines(path: Path) -> int:
    with open_binary(path) as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _make_json_writer(write_rows: Callable[[Path, Iterable[Row]], None], to_row: Callable[[Record], Row]) -> Writer:
    return lambda path, records, _: write_rows(path, map(to_row, records))


def _make_delimited_format(name: str, delimiter: str, count_rows: Callable[[Path], int]) -> Format:
    """The reader detects the delimiter, so only writing needs `delimiter`."""
    return Format(
        name,
        (f".{name}",),
        delimited.read_delimited,
        partial(delimited.write_delimited, delimiter=delimiter),
        count_rows,
        stores_span_keys=True,
    )


def _make_conll_format(name: str, scheme: Scheme | None, *suffixes: str) -> Format:
    """The reader detects the scheme, so only writing needs `scheme`."""
    write = partial(conll.write_conll, scheme=scheme) if scheme else None
    return Format(
        name, suffixes, conll.read_conll, write, is_suffix_conclusive=True, requires_text=True, stores_meta=False
    )


JSONL = Format(
    "jsonl",
    (".jsonl", ".ndjson"),
    jsonl.read_jsonl,
    _make_json_writer(jsonl.write_jsonl, Record.to_dict),
    _count_lines,
    stores_span_keys=True,
)
JSON = Format(
    "json",
    (".json",),
    jsonl.read_json_array,
    _make_json_writer(jsonl.write_json_array, Record.to_dict),
    stores_span_keys=True,
)
CSV = _make_delimited_format("csv", ",", delimited.count_csv_rows)
TSV = _make_delimited_format("tsv", "\t", _count_lines)
XLSX = Format(
    "xlsx",
    (".xlsx",),
    xlsx.read_xlsx,
    xlsx.write_xlsx,
    is_suffix_conclusive=True,
    is_binary=True,
    stores_span_keys=True,
)
PARQUET = Format(
    "parquet",
    (".parquet",),
    parquet.read_parquet,
    parquet.write_parquet,
    parquet.count_parquet_rows,
    is_suffix_conclusive=True,
    is_binary=True,
    stores_span_keys=True,
)
TABLE_FORMATS = (CSV, TSV, XLSX, PARQUET)


def _write_mentions(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    """The suffix of `path` gives the table's format."""
    table_format = get_format_by_suffix(path)
    assert table_format and table_format.write
    table_format.write(path, records, replace(context, has_mention_rows=True))


MENTIONS = Format("mentions", write=_write_mentions, stores_span_keys=True)
CONLL = _make_conll_format("conll", None)
SUBMISSION = Format("submission", (), submission.read_submission, submission.write_submission, stores_meta=False)
LINES = Format(
    "lines", (".txt",), lines.read_lines, lines.write_lines, _count_lines, requires_text=True, stores_meta=False
)
ANNOTATED_TEXT = Format("text", write=lines.write_annotated_lines, requires_text=True, stores_meta=False)
_FORMATS = (
    JSONL,
    JSON,
    CSV,
    TSV,
    XLSX,
    PARQUET,
    MENTIONS,
    CONLL,
    _make_conll_format("iob2", "iob2", ".conll", ".bio", ".iob", ".iob2"),
    _make_conll_format("iob1", "iob1", ".iob1"),
    _make_conll_format("bioes", "bioes", ".bioes", ".bmes"),
    _make_conll_format("bilou", "bilou", ".bilou"),
    Format(
        "brat", write=brat.write_brat, is_directory=True, requires_text=True, stores_meta=False, stores_enrichment=True
    ),
    Format(
        "label-studio",
        stores_enrichment=True,
        write=lambda path, records, context: jsonl.write_json_array(path, label_studio.iter_tasks(records, context)),
        requires_text=True,
    ),
    Format(
        "doccano", (), jsonl.read_jsonl, _make_json_writer(jsonl.write_jsonl, doccano.to_example), requires_text=True
    ),
    Format("socialdisner", write=socialdisner.write_archive, is_directory=True, requires_text=True, stores_meta=False),
    SUBMISSION,
    LINES,
    ANNOTATED_TEXT,
)

FORMATS_BY_NAME = {file_format.name: file_format for file_format in _FORMATS}
FORMATS_BY_SUFFIX = {suffix: file_format for file_format in _FORMATS for suffix in file_format.suffixes}
OUTPUT_FORMATS = tuple(file_format.name for file_format in _FORMATS if file_format.write)


def get_format_by_suffix(path: Path) -> Format | None:
    return FORMATS_BY_SUFFIX.get(get_format_suffix(path))
