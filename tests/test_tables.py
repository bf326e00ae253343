"""Columns, their types, and the spreadsheet formats."""

import csv
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import (
    capture_invalid_option,
    get_mentions,
    parse_annotated_texts,
    run_cli,
    save_records,
    write_file,
    write_rows,
)

from healthner import Record, Span, count_mentions, read_records, write_records
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidRowError, UnsupportedOutputError


@pytest.fixture(params=["tag", "convert"])
def copy_file(request, crf_model):
    """Pass a file through each command that must keep its columns."""
    if request.param == "tag":
        return lambda source, output, *flags: run_cli("tag", crf_model, source, "--output", output, *flags)
    return lambda source, output, *flags: run_cli("convert", source, output, *flags)


@pytest.mark.parametrize(
    "columns",
    [
        [{"tokens": ["flu", "sadly"], "tags": ["health"]}],
        [{"labels": []}, {"labels": ["sick"]}, {"labels": [{"name": "a"}]}, {"entities": ["Person"]}],
        [{"user": "a", "meta": {"user": "b"}, "entities": {"hashtags": []}, "data": {"a": 1}, "answer": "reject"}],
        [{"large": 123456789012345678901234, "unsigned": 2**64 - 1, "negative": -(2**63) - 1}],
    ],
)
def test_unrelated_columns_pass_through(copy_file, columns):
    copy_file(write_rows("a.jsonl", *({"text": "the flu, sadly!", **row} for row in columns)), "b.jsonl")
    rows = list(map(json.loads, Path("b.jsonl").read_text().splitlines()))
    assert [(row["text"], row["meta"]) for row in rows] == [("the flu, sadly!", row) for row in columns]


def test_tagging_keeps_gold_columns(crf_model):
    columns = {"tokens": ["a", "flu"], "ner_tags": ["O", "B-X"], "label": [[3, 6, "X"]]}
    run_cli("tag", crf_model, write_rows("a.jsonl", {"text": "a  flu", **columns}), "--output", "b.parquet")
    (record,) = read_records("b.parquet")
    assert record.text == "a  flu" and record.meta == columns | {"label": '[[3,6,"X"]]'}


def test_parquet_keeps_the_type_of_each_column(copy_file):
    columns = {
        "time": pa.array([1, 10**18 + 1], pa.timestamp("ns", "America/New_York")),
        "small": pa.array([1, None], pa.int8()),
        "tags": [["a"], []],
        "ratio": [None, float("inf")],
        "bytes": [b"\xff", b""],
        "price": [Decimal("1.10"), None],
        "category": pa.array(["x", "y"]).dictionary_encode(),
        "geo": [{"a": 1}, None],
        "empty": pa.array([None, None], pa.date32()),
    }
    pq.write_table(pa.table({"text": ["flu", "fever"], **columns}), "a.parquet")
    copy_file("a.parquet", "b.parquet")
    assert pq.read_table("b.parquet", columns=list(columns)).equals(pq.read_table("a.parquet", columns=list(columns)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2**64 - 1, 1], None),
        ([[], ["a"]], None),
        ([datetime(2021, 1, 2, tzinfo=UTC), None], None),
        ([1, 0.5], None),
        ([2**60 + 1, 0.5], [str(2**60 + 1), "0.5"]),
        ([2**64 - 1, -1], [str(2**64 - 1), "-1"]),
        ([10**30, True], [str(10**30), "true"]),
        ([{}, {}], ["{}", "{}"]),
        ([date(2021, 1, 2), "soon"], ["2021-01-02", "soon"]),
    ],
)
def test_parquet_column_is_inferred_or_counted_as_text(values, expected):
    # The second value is in a later batch.
    records = [Record("1", "a", meta={"x": value}) for value in [values[0]] * 1500 + [values[1]]]
    diagnostics = write_records(records, "a.parquet").diagnostics
    assert pq.read_table("a.parquet")["x"].to_pylist()[-2:] == (expected or values)
    assert diagnostics[Diagnostic.COLUMN_AS_TEXT] == bool(expected)


def test_xlsx_keeps_every_sheet_and_cell_type(copy_file, capsys):
    workbook, cells = openpyxl.Workbook(), [3, 0.5, datetime(2021, 1, 2), True]
    for title, rows in {
        "a": [["text", *"abcd"], ["flu", *cells]],
        "notes": [["by me"]],
        "b": [["Text"], [2020]],
    }.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save("a.xlsx")
    copy_file("a.xlsx", "b.xlsx")
    _, first, second = openpyxl.load_workbook("b.xlsx").active.values
    assert (first[1], list(first[3:]), second[1]) == ("flu", cells, "2020")
    assert "no recognized header: notes" in capsys.readouterr().err


def test_xlsx_text_that_pandas_stored_as_a_formula_is_read():
    texts = ["flu", "", "=) no flu", "tos"]
    pd.DataFrame({"id": range(4), "text": texts}).to_excel("a.xlsx")
    assert [record.text for record in read_records("a.xlsx")] == texts


def test_xlsx_rejects_a_text_that_escaping_makes_too_long():
    with pytest.raises(UnsupportedOutputError):
        write_records([Record("1", "a\r" * 16_000)], "a.xlsx")


def test_directory_names_the_files_that_it_skips(capsys):
    for name in ("jan.csv", "report.csv", "feb.xls", "mar.zip", "README.md"):
        write_file(f"data/{name}", "text\nflu\n")
    run_cli("convert", "data", "a.jsonl")
    assert len(read_records("a.jsonl")) == 2 and ": data/feb.xls, data/mar.zip\n" in capsys.readouterr().err


@pytest.mark.parametrize("valid_row_count", [0, 1500])
def test_unquoted_tsv_keeps_its_rows(valid_row_count):
    texts = ["ok"] * valid_row_count + ['"flu is awful', "fever again", 'asthma they said"', '"a" cough', "ok"]
    file = write_file("a.tsv", "id\ttext\n" + "".join(f"{index}\t{text}\n" for index, text in enumerate(texts)))
    assert [record.text for record in read_records(file)] == texts


def test_csv_rows_between_stray_quotes_are_not_merged():
    with pytest.raises(InvalidRowError, match="line 2: .*quote"):
        read_records(write_file("a.csv", 'id,text\n1,"flu\n2,fever\n3,they said"\n'))
    assert len(read_records(write_file("b.csv", 'id,text\n1,"flu\n10,000 cases"\n'))) == 1


def test_empty_full_text_falls_back_to_text():
    records = read_records(write_file("a.csv", "text,full_text\ncut…,long\nshort,\n"))
    assert [record.text for record in records] == ["long", "short"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.xlsx", "a.parquet", "a.conll"])
def test_further_keys_of_a_span_are_kept_or_counted(name):
    entities = [
        {"start": 0, "end": 3, "label": "X", "cui": "C1", "negated": False},
        {"start": 4, "end": 7, "label": "X"},
    ]
    result = write_records(read_records([{"text": "flu tos", "entities": entities}]), name)
    is_kept = read_records(name)[0].to_dict()["entities"] == entities
    assert (is_kept, result.diagnostics[Diagnostic.DROPPED_SPAN_KEYS]) == ((False, 1) if "conll" in name else (True, 0))


def test_csv_offsets_index_the_escaped_cell():
    records = parse_annotated_texts(["@a [flu](X)", "[=a](X)a[a](X)", "'-[a](X)", "[flu](X)"])
    save_records("a.csv", records)
    with Path("a.csv").open() as file:
        rows = [(row["text"], json.loads(row["entities"])) for row in csv.DictReader(file)]
    mentions = [[(text[span["start"] : span["end"]], "X") for span in spans] for text, spans in rows]
    assert mentions == list(map(get_mentions, records))
    pd.read_csv("a.csv")[["text", "entities", "id"]].to_csv("b.csv")
    assert [(record.text, record.spans) for record in read_records("b.csv")] == [(r.text, r.spans) for r in records]


@pytest.mark.parametrize("mention", ["", ',""text"":""flu""'])
def test_csv_offsets_into_the_unescaped_text_are_read(mention):
    content = f'id,text,entities\n1,\'@a flu,"[{{""start"":3,""end"":6,""label"":""X""{mention}}}]"\n'
    assert read_records(write_file("a.csv", content)) == [Record("1", "@a flu", [Span(3, 6, "X")])]


@pytest.mark.parametrize("name", ["b.csv", "b.xlsx", "b.parquet", "b.jsonl"])
def test_own_output_reads_back_whatever_its_other_columns(transformer_model, name):
    row = {"n": "7", "clean": "tengo asma", "full_text": "RT", "text": "a", "meta_text": "b", "tweet_id": "9"}
    file = write_rows("a.jsonl", row | {"date": "2021-01-01"})
    run_cli("tag", transformer_model, file, "--text_column", "clean", "--id_column", "n", "--output", name)
    (record,) = read_records(name)
    assert (record.id, get_mentions(record)) == ("7", [("asma", "Disease")])
    assert set(record.meta.values()) == {"RT", "a", "b", "9", "2021-01-01"}
    assert count_mentions(name).record_count == 1


def test_drop_columns(copy_file, crf_model):
    row = {"text": "flu", "author_id": 1, "author.name": "a", "user": {"name": "a", "lang": "en"}, "city": "Lima"}
    copy_file(write_rows("a.jsonl", row), "b.jsonl", "--drop_columns", "author_id", "author", "user.name")
    assert read_records("b.jsonl")[0].meta == {"user": {"lang": "en"}, "city": "Lima"}
    assert capture_invalid_option("convert", "a.jsonl", "c.jsonl", "--drop_columns", "auther") == "drop_columns"
    assert not Path("c.jsonl").exists()


def test_rows_of_totals_and_units_are_not_tweets():
    records = read_records(write_file("a.csv", "id,text,likes\n,,(count)\n1,flu,3\n2,,4\n,,5\nTotal,,12\n"))
    assert ([record.meta["likes"] for record in records], records.diagnostics) == (
        ["3", "4", "5"],
        {Diagnostic.SUMMARY_ROW: 2},
    )


def test_own_csv_is_unescaped_whatever_the_case_of_its_header():
    records = parse_annotated_texts(["@a [flu](X)"])
    content = save_records("a.csv", records).read_text().replace("id,text,entities", "ID, Text ,Entities")
    assert read_records(write_file("b.csv", content)) == records


def test_csv_that_ends_inside_a_row_is_rejected():
    with pytest.raises(InvalidRowError, match="line 3: .*truncated"):
        read_records(write_file("a.csv", "id,text,city\n1,flu,Lima\n2,my asth"))
    assert len(read_records(write_file("b.csv", "id,text,city\n1,flu\n2,my asthma"))) == 2
