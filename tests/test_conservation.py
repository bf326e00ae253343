"""Rows read = rows written + rows reported, and likewise for spans."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from healthner import Record, Span, read_records, write_records
from healthner.corpora.conversion import convert_records
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError
from healthner.formats.registry import FORMATS_BY_NAME, OUTPUT_FORMATS

COMPRESSIONS = ("", ".gz", ".bz2", ".xz", ".zst")
WORDS = st.sampled_from(["flu", "tos", "😷", '"', ",", "\t", "\n", "@a", "=", "text", "é", "O", "1"])


@st.composite
def record_lists(draw):
    records = []
    for index, words in enumerate(draw(st.lists(st.lists(WORDS, max_size=6), min_size=1, max_size=6))):
        text = " ".join(words)
        starts = [start for start in range(len(text)) if text.startswith(("flu", "tos"), start)]
        spans = [Span(start, start + 3, label) for start in starts for label in draw(st.sampled_from(["", "X", "XY"]))]
        records.append(Record(f"t{index}", text, spans))
    return [Record("first", "flu now", [Span(0, 3, "X")]), *records]


def count_spans(records):
    return sum(len(record.spans) for record in records)


def create_path(directory, format_name, compression):
    file_format = FORMATS_BY_NAME[format_name]
    default_suffix = {"label-studio": ".json", "doccano": ".jsonl", "submission": ".tsv"}.get(format_name, "")
    is_compressible = not file_format.is_binary and not file_format.is_directory
    return Path(directory, "out" + next(iter(file_format.suffixes), default_suffix) + compression * is_compressible)


def convert_skipping_invalid_rows(source, output):
    options = {"format": None, "split": None, "overwrite": True, "drop_columns": None}
    return convert_records(source, output, max_invalid_share=1, **options)


@pytest.mark.parametrize("format_name", [name for name in OUTPUT_FORMATS if name not in ("text", "mentions")])
@settings(max_examples=20)
@given(record_lists(), st.sampled_from(COMPRESSIONS))
def test_each_row_and_span_is_written_or_reported(format_name, records, compression):
    with tempfile.TemporaryDirectory() as directory:
        result = write_records(records, path := create_path(directory, format_name, compression), format=format_name)
        written, reported = read_records(path), result.diagnostics
    assert len(records) == len(written) + reported[Diagnostic.EMPTY_TEXT] + reported[Diagnostic.NO_SUBMISSION_ROW]
    dropped_count = reported[Diagnostic.DROPPED_SPAN] + reported[Diagnostic.OVERLAPPING_SPAN]
    assert count_spans(records) == count_spans(written) + dropped_count == result.span_count + dropped_count


@pytest.mark.parametrize(
    "format_name", ["jsonl", "json", "csv", "tsv", "iob2", "submission", "lines", "xlsx", "parquet"]
)
@settings(max_examples=20)
@given(record_lists(), st.sampled_from(COMPRESSIONS[1:]), st.floats(0, 1, exclude_max=True))
def test_truncated_container_is_an_error(format_name, records, compression, share):
    with tempfile.TemporaryDirectory() as directory:
        write_records(records, path := create_path(directory, format_name, compression), format=format_name)
        content = path.read_bytes()
        path.write_bytes(content[: max(1, int(share * len(content)))])
        with pytest.raises(InvalidDataError, match=path.name):
            convert_skipping_invalid_rows(path, Path(directory, "copy.jsonl"))


@settings(max_examples=100)
@given(record_lists(), st.randoms(use_true_random=False))
def test_each_truncated_and_reordered_json_line_is_written_or_reported(records, rng):
    lines = [json.dumps(record.to_dict(), ensure_ascii=False).encode() for record in records]
    is_intact = [index == 0 or rng.random() < 0.6 for index in range(len(lines))]
    lines = [line if keep else line[: rng.randrange(1, len(line))] for line, keep in zip(lines, is_intact, strict=True)]
    rng.shuffle(lines)
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "a.jsonl").write_bytes(b"\n".join(lines))
        result = convert_skipping_invalid_rows(Path(directory, "a.jsonl"), Path(directory, "b.jsonl"))
        written = sorted(read_records(Path(directory, "b.jsonl")), key=lambda record: record.id)
    assert written == [record for record, keep in zip(records, is_intact, strict=True) if keep]
    assert result.record_count + result.invalid_row_count == len(records)


@pytest.mark.parametrize("format_name", ["csv", "tsv", "submission"])
@settings(max_examples=40)
@given(record_lists(), st.randoms(use_true_random=False))
def test_each_reordered_table_row_is_read_or_reported(format_name, records, rng):
    records = [Record(record.id, record.text.replace("\n", " "), record.entities) for record in records]
    with tempfile.TemporaryDirectory() as directory:
        write_records(records, path := create_path(directory, format_name, ""), format=format_name)
        header, *lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(header + b"".join(rng.sample([header, *lines], len(lines) + 1)))
        read = read_records(path)
    assert {r.id: r.spans for r in read if r.spans} == {r.id: r.spans for r in records if r.spans}
    assert format_name == "submission" or (len(read), read.diagnostics) == (
        len(records),
        {Diagnostic.REPEATED_HEADER: 1},
    )
