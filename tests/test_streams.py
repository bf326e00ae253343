"""Pipes, compression and encodings."""

import gzip
import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import zstandard
from helpers import (
    TINY_SET,
    build_command,
    capture_cli_error,
    capture_invalid_option,
    run_cli,
    run_subprocess,
    save_records,
    write_file,
)

from healthner import count_mentions, enrich_records, read_records
from healthner.corpora import parallel_reading
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError, InvalidRowError, TooManyInvalidRowsError
from healthner.formats.options import INPUT_FORMATS
from healthner.formats.registry import FORMATS_BY_NAME


def create_pipe(content):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=(content,), daemon=True).start()
    return "pipe"


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "json", "csv", "tsv", "conll", "parquet", "xlsx"])
def test_pipe_gives_the_records_of_a_file(suffix):
    file = save_records(f"a.{suffix}", TINY_SET * 250)
    input_format = suffix if suffix in ("parquet", "xlsx") else None
    assert read_records(create_pipe(file.read_bytes()), input_format=input_format) == read_records(file)


def test_tagging_a_pipe_loses_no_row(crf_model):
    run_cli("tag", crf_model, create_pipe(b"my flu is back\n" * 5000), "--output", "out.jsonl")
    assert len(read_records("out.jsonl")) == 5000


def test_csv_on_standard_input(crf_model):
    output = run_subprocess(build_command("tag", crf_model, "-"), input='id,text\n7,"flu, again"\n')
    assert [(row["id"], row["text"]) for row in map(json.loads, output.splitlines())] == [("7", "flu, again")]


@pytest.mark.parametrize(
    "texts", [["text, call or email me if it gets worse", "flu again", "so, so tired"], ["flu", "call, text", "so, so"]]
)
def test_tweets_that_contain_column_names_are_not_a_table(texts):
    assert [record.text for record in read_records(create_pipe("\n".join(texts).encode()))] == texts


def test_input_formats_are_those_with_a_reader():
    assert set(INPUT_FORMATS) == {name for name, file_format in FORMATS_BY_NAME.items() if file_format.read}


def test_zstandard_with_a_long_window_and_several_frames():
    parameters = zstandard.ZstdCompressionParameters(window_log=31, enable_ldm=True)
    compressor = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    frame = compressor.compress(b"flu\n" * 1000) + compressor.flush()
    assert zstandard.get_frame_parameters(frame).window_size == 1 << 31
    assert len(read_records(write_file("a.txt.zst", frame * 2))) == 2000


@pytest.mark.parametrize("name", ["a.txt.zst", "a.txt.gz", "a.txt.bz2", "a.txt.xz", "a.xlsx", "a.parquet"])
def test_corrupt_file_is_named(name):
    content = save_records(name, TINY_SET * 50).read_bytes()
    for damaged in (b"not this format", content[:20] + random.Random(0).randbytes(len(content))):
        with pytest.raises(InvalidDataError, match=name):
            read_records(write_file(name, damaged))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text\n1,flu\n2,I’m ill\n3,cáncer\n"), ("a.txt", "flu\nI’m ill\ncáncer\n")]
)
def test_other_encoding_needs_its_flag(crf_model, name, content, encoding):
    argv = ("tag", crf_model, write_file(name, content.encode(encoding)), "--output", "out.jsonl")
    assert "--encoding" in capture_cli_error(InvalidRowError, *argv).problem and not Path("out.jsonl").exists()
    run_cli(*argv, "--encoding", encoding)
    assert [record.text for record in read_records("out.jsonl")] == ["flu", "I’m ill", "cáncer"]


def test_encoding_applies_to_json_and_is_validated():
    assert read_records(write_file("a.jsonl", '{"text": "é"}'.encode("utf-16")), encoding="utf-16")[0].text == "é"
    assert capture_invalid_option("convert", "a.jsonl", "b.jsonl", "--encoding", "base64") == "encoding"


def test_half_of_an_emoji_loses_no_row():
    lines = [r'{"text": "flu \ud83e"}', r'{"text": "\\ud83e \ud83d\ude37", "user": {"name": "\ud83d"}}']
    records = read_records(write_file("a.jsonl", "\n".join(lines)))
    assert [record.text for record in records] == ["flu \ufffd", "\\ud83e 😷"]
    assert records.diagnostics == {Diagnostic.REPLACED_SURROGATE: 2}


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_nesting_is_an_invalid_row(depth):
    with pytest.raises(InvalidRowError, match="a.jsonl, line 2: .*nested"):
        read_records(write_file("a.jsonl", f'{{"text": "a"}}\n{{"text": "b", "x": {"[" * depth}{"]" * depth}}}'))


@pytest.mark.parametrize("command", ["tag", "convert"])
def test_too_many_invalid_rows_keep_the_output_and_fail(crf_model, command):
    file = write_file("a.jsonl", '{"text": "a"}\n' * 98 + "{oops\n" * 2)
    argv = ("tag", crf_model, file, "--output") if command == "tag" else ("convert", file, "--max_invalid_share", 0.01)
    assert capture_cli_error(TooManyInvalidRowsError, *argv, "out.csv").row_count == 2
    assert len(read_records("out.csv")) == 98 and len(Path("out.csv.bad_rows.log").read_text().splitlines()) == 2
    run_cli(*argv, "out.csv", "--overwrite", "--max_invalid_share", 0.02)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("command", ["tag", "check"])
def test_unwritable_standard_output_is_an_error(crf_model, command, redirection):
    argv = build_command(*(("tag", crf_model) if command == "tag" else ("check",)), write_file("a.txt", "flu\n"))
    script = f'PYTHONUNBUFFERED= "$@" {redirection}'
    process = subprocess.run(["sh", "-c", script, "sh", *argv], capture_output=True, text=True)
    assert process.returncode == 1 and process.stderr.startswith("error: standard output")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads a file in parts")
def test_reading_in_parts_gives_the_results_of_one_process(monkeypatch):
    records = read_records("sample", split="test")
    for index, record in enumerate(records):
        record.meta = {"date": f"{1 + index % 28:02}/03/2021" if index > 40 else "01/03/2021", "site": "ab"[index % 2]}
    file = save_records("tagged.jsonl", [*records, *records[:5]])
    vocabulary = write_file("terms.csv", "name\nasthma\nfever\n")

    def run_commands():
        enrichment = enrich_records(file, "enriched.jsonl.gz", vocabulary=vocabulary, overwrite=True)
        counts = count_mentions(file, group_by="site", labels=["Disease", "Drug"])
        content = gzip.decompress(Path("enriched.jsonl.gz").read_bytes())
        return enrichment, content, counts.rows, counts.diagnostics, counts.date_sources

    expected, part_counts = run_commands(), []
    run_forked = parallel_reading._run_forked

    def count_parts(tasks):
        part_counts.append(len(results := run_forked(tasks)))
        return results

    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    for name, value in (("_MIN_PART_SIZE", 1000), ("_BLOCK_SIZE", 3000), ("_run_forked", count_parts)):
        monkeypatch.setattr(parallel_reading, name, value)
    assert (run_commands(), part_counts) == (expected, [3, 3])
    write_file(file, file.read_text() + "{broken\n")
    with pytest.raises(InvalidRowError, match="line 86"):
        run_commands()
    assert sorted(path.name for path in Path().glob("*enriched*")) == ["enriched.jsonl.gz"]
