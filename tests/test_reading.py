import gzip
import json
from pathlib import Path

import pytest
from helpers import (
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    get_offsets,
    parse_annotated_text,
    run_cli,
    write_file,
    write_rows,
)

from healthner import Record, Span, read_records
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError, InvalidRowError

LONG_ID = "1255988269864583169"


def test_utf16_offsets_are_converted_using_the_stated_mention():
    entity = {"start": 11, "end": 16, "label": "X", "text": "gripe"}
    records = read_records(write_rows("a.jsonl", {"text": "😷😷 tengo gripe", "entities": [entity]}))
    assert (get_offsets(records[0].spans), records.diagnostics) == ([(9, 14)], {Diagnostic.UTF16_OFFSETS: 1})


def test_utf16_offsets_without_a_mention_are_rejected():
    with pytest.raises(InvalidRowError, match="a.jsonl, line 1.*UTF-16"):
        read_records(write_rows("a.jsonl", {"text": "😷😷 tengo gripe", "entities": [[11, 16, "X"]]}))


def test_offset_error_gives_the_location_and_both_texts():
    row = {"id": 7, "text": "tengo asma ya", "entities": [{"start": 7, "end": 11, "label": "X", "text": "asma"}]}
    with pytest.raises(InvalidRowError, match='a.jsonl, line 2: .*7-11.*"sma ".*"asma"'):
        read_records(write_rows("a.jsonl", {"text": "ok"}, row))


def test_json_nan_is_read_as_null():
    (record,) = read_records(write_rows("a.jsonl", {"text": 'a "NaN"', "city": float("nan")}))
    assert (record.text, record.meta) == ('a "NaN"', {"city": None})


def test_unlabelled_differs_from_no_entities():
    file = write_rows("a.jsonl", {"text": "a"}, {"text": "b", "entities": []})
    assert [record.entities for record in read_records(file)] == [None, []]


def test_conll_line_that_starts_with_a_hashtag_is_a_token():
    assert get_mentions(read_records(write_file("a.conll", "#flu\tS-Disease\n#\tO\n"))[0]) == [("#flu", "Disease")]


def test_conll_token_may_contain_a_no_break_space():
    assert get_mentions(read_records(write_file("a.conll", "a O\nback\xa0pain B-X\n"))[0]) == [("back\xa0pain", "X")]


@pytest.mark.parametrize("tags", ["I-X I-X B-X O I-Y", "B-X I-X B-X O B-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y"])
@pytest.mark.parametrize("line_format", ["{}\t{}\n", "{} NN -X- {}\r\n"])
def test_all_tag_schemes_give_the_same_record(tags, line_format):
    content = "".join(map(line_format.format, ["back", "pain", "flu", "and", "zinc"], tags.split()))
    (record,) = read_records(write_file("train.txt", content))
    assert record.text == "back pain flu and zinc"
    assert get_mentions(record) == [("back pain", "X"), ("flu", "X"), ("zinc", "Y")]


def test_bmes_file_in_a_directory_is_read():
    write_file("data/a.bmes", "lower B-X\nback M-X\npain E-X\nflu S-X\n")
    records = read_records("data")
    assert (get_mentions(records[0]), records.diagnostics) == ([("lower back pain", "X"), ("flu", "X")], {})


def test_ids_of_plain_lines_are_line_numbers():
    records = read_records(write_file("a.txt", "flu\r\n\r\nasma"))
    assert records == [Record("1", "flu"), Record("2", ""), Record("3", "asma")]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "id,text\n1.58765E+18,flu\n"), ("a.jsonl", '{"id": 1.58765e18, "text": "flu"}')]
)
def test_rounded_id_is_rejected(name, content):
    with pytest.raises(InvalidRowError, match="rounded"):
        read_records(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"id,text\n{LONG_ID},a\n,b\n"),
        ("a.jsonl", f'{{"id": {LONG_ID}, "text": "a"}}\n{{"id": null, "text": "b"}}'),
    ],
)
def test_long_id_is_exact_in_a_column_with_empty_cells(name, content):
    assert [record.id for record in read_records(write_file(name, content))] == [LONG_ID, "2"]


@pytest.mark.parametrize("offsets", ["6 10", "5 9"], ids=["counting CR", "not counting CR"])
def test_brat_offsets_in_a_crlf_text(offsets):
    write_file("brat/1.txt", "hola\r\nasma")
    write_file("brat/1.ann", f"T1\tX {offsets}\tasma\r\n")
    assert get_offsets(read_records("brat")[0].spans) == [(6, 10)]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"flu, again"\n2,tos\n',
        "id;text\n1;flu, again\n2;tos\n",
        '\ufeffID,Text\r\n1,"flu, again"\r\n2,tos',
        'My tweets\n\nTweet ID,Full Text\n1,"flu, again"\n,\n\n2,tos\n',
        'id, text\n1, "flu, again"\n2, tos\n',
        "sep=;\n id ; text \n1;flu, again\n2;tos\n",
        "text\tid\nflu, again\t1\ntos\t2\n",
    ],
)
def test_csv_dialects_give_the_same_records(content):
    assert read_records(write_file("a.csv", content)) == [Record("1", "flu, again"), Record("2", "tos")]


@pytest.mark.parametrize(
    ("content", "expected_pattern"),
    [
        ("id,text\n1,migraña\n".encode("cp1252"), "line 2: .*UTF-8"),
        ("id,text\n1,flu\n".encode("utf-16"), "UTF-8"),
        ("id,text\n1,flu, again\n", "line 2: .*3 cells"),
        ("id,mensaje\n1,flu\n", "--text_column"),
    ],
)
def test_unreadable_table_error_names_the_cause(content, expected_pattern):
    with pytest.raises(InvalidDataError, match=expected_pattern):
        read_records(write_file("a.csv", content))


def test_column_and_label_options():
    row = {"n": 5, "mensaje": "flu zinc", "entities": [[0, 3, "medC"], [4, 8, "drug"]], "city": "Lima"}
    options = {"text_column": "mensaje", "id_column": "n", "rename_labels": {"medC": "D"}, "labels": ["D"]}
    expected = Record("5", "flu zinc", [Span(0, 3, "D")], {"city": "Lima"})
    assert read_records(write_rows("a.jsonl", row), **options) == [expected]


def test_unknown_label_is_rejected():
    assert capture_invalid_option("convert", "sample", "a.jsonl", "--labels", "disease") == "labels"
    assert not Path("a.jsonl").exists()


def test_x_api_payloads_give_the_full_text():
    extended = {
        "id": 1,
        "id_str": "1",
        "text": "cut…",
        "extended_tweet": {"full_text": "full"},
        "entities": {"urls": []},
    }
    retweet = {"id_str": "2", "text": "RT @a: cut…", "retweeted_status": extended}
    v2_page = {
        "data": [{"id": "3", "text": "RT @b: cut…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]}],
        "includes": {"tweets": [{"id": "9", "text": "cut…", "note_tweet": {"text": "a long note"}}]},
    }
    v1_search_page = {"statuses": [{"id_str": "4", "full_text": "first"}, extended], "search_metadata": {"count": 2}}
    content = "\n".join(map(json.dumps, [extended, retweet, {"delete": {}}, v2_page, v1_search_page]))
    records = read_records(write_file("dump.json.gz", gzip.compress(content.encode())))
    assert [record.text for record in records] == ["full", "RT @a: full", "RT @b: a long note", "first", "full"]
    assert records.diagnostics == {Diagnostic.X_API_NOTICE: 1}


@pytest.mark.parametrize("key", ["annotations", "completions"])
def test_label_studio_task_gives_its_first_annotation(key):
    results = [[{"type": "labels", "value": {"start": 0, "end": 3, "labels": [label]}}] for label in "XYZ"]
    annotations = [{"result": result, "was_cancelled": index == 0} for index, result in enumerate(results)]
    records = read_records(write_file("a.json", json.dumps([{"id": 7, "data": {"text": "flu"}, key: annotations}])))
    assert (records, records.diagnostics) == ([Record("7", "flu", [Span(0, 3, "Y")])], {Diagnostic.EXTRA_ANNOTATION: 1})


def test_class_labels_in_parquet_are_decoded():
    import datasets

    tags = datasets.ClassLabel(names=["O", "B-X"])
    features = datasets.Features({"tokens": datasets.List(datasets.Value("string")), "ner_tags": datasets.List(tags)})
    datasets.Dataset.from_dict({"tokens": [["a", "flu"]], "ner_tags": [[0, 1]]}, features).to_parquet("a.parquet")
    assert get_mentions(read_records("a.parquet")[0]) == [("flu", "X")]


@pytest.mark.network
def test_check_counts_each_problem(capsys):
    write_rows(
        "data/train.jsonl",
        {"id": 1, "text": "back pain", "entities": [[0, 9, "X"], [5, 9, "Y"]]},
        {"id": 2, "text": "back pain", "entities": []},
        {"text": "a", "entities": [[0, 9, "X"]]},
    )
    write_rows(
        "data/test.jsonl", parse_annotated_text("back pain").to_dict(), parse_annotated_text("[fl](X)u", "2").to_dict()
    )
    capture_cli_error(InvalidDataError, "check", "data", "--json", "--tokenizer", "google-bert/bert-base-uncased")
    result = json.loads(capsys.readouterr().out)
    train, test = result["splits"]["train"], result["splits"]["test"]
    assert train["labels"] == {"X": 1, "Y": 1}
    assert [train["counts"][key] for key in ("bad rows", "repeated texts", "spans that overlap a longer span")] == [
        1
    ] * 3
    assert test["counts"]["spans that the tokenizer cannot express"] == 1
    assert result["shared_texts"] == {"test and train": 1}
    assert "train.jsonl, line 3" in result["bad_rows"][0]


def test_check_accepts_the_sample(capsys):
    run_cli("check", "sample")
    assert "Vaccine-related" in capsys.readouterr().out
