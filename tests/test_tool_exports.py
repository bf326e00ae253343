"""The exports of annotation tools and platforms."""

import json

import pytest
from helpers import (
    capture_cli_error,
    get_mentions,
    parse_annotated_text,
    parse_annotated_texts,
    read_json,
    run_cli,
    save_records,
    write_file,
    write_rows,
)

from healthner import Span, count_mentions, read_records, score_predictions, write_records
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError, InvalidOptionError, InvalidRowError

EMOJI_TEXT = "Ugh 😷😷 my asthma is back again today"
ASTHMA = {"start": 3, "end": 9, "text": "asthma", "labels": ["Disease"]}


def read_mentions(source, **options):
    return [[text for text, _ in get_mentions(record)] for record in read_records(source, **options)]


def write_json(value):
    return write_file("export.json", json.dumps(value, indent=2))


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "text": EMOJI_TEXT, "label": [[12, 18, "Disease"]], "Comments": []},
        {"id": 1, "text": EMOJI_TEXT, "label": [[12, 18, "Disease"]]},
        {"id": 1, "data": EMOJI_TEXT, "label": [[12, 18, "Disease"]]},
        {
            "text": EMOJI_TEXT,
            "entities": [{"id": 0, "start_offset": 12, "end_offset": 18, "label": "D"}],
            "relations": [],
        },
        {"id": 1, "text": "a👩‍👩‍👧 asthma again, so very tired", "label": [[3, 9, "Disease"]], "Comments": []},
        {"id": "1", "text": EMOJI_TEXT, "label": [[10, 16, "Disease"]]},
    ],
    ids=["current", "no comments", "version 1.4", "relations", "graphemes", "code points"],
)
def test_doccano_offsets(row):
    assert read_mentions(write_rows("a.jsonl", row)) == [["asthma"]]


def test_doccano_output_counts_utf16_units_even_where_both_units_fit():
    records = [parse_annotated_text("😷😷😷😷 [flu](X) tos")]
    write_records(records, "a.jsonl", format="doccano")
    assert read_json("a.jsonl")["label"] == [[9, 12, "X"]]
    assert read_records("a.jsonl") == records


def test_offsets_that_fit_only_as_utf16_are_rejected_unless_the_file_disagrees():
    row = {"text": EMOJI_TEXT, "entities": [{"start": 12, "end": 18, "label": "X"}]}
    with pytest.raises(InvalidRowError, match="line 1: .*UTF-16"):
        read_records(file := write_rows("a.jsonl", row))
    assert read_mentions(file, input_format="doccano") == [["asthma"]]
    others = [{"text": EMOJI_TEXT, "entities": [[10, 16, "X"]]}] * 3
    assert read_mentions(write_rows("b.jsonl", row, *others))[0] == ["thma i"]


def test_prodigy_gives_the_first_accepted_answer():
    spans = [{"start": 0, "end": 3, "label": "X"}]
    answers = [("reject", 1), ("ignore", 2), ("accept", 3), ("accept", 3)]
    rows = [{"text": "flu", "spans": spans, "answer": answer, "_task_hash": task} for answer, task in answers]
    records = read_records(write_rows("a.jsonl", *rows, {"text": "ok", "answer": "accept", "_task_hash": 4}))
    assert [record.entities for record in records] == [[Span(0, 3, "X")], []]
    assert records.diagnostics == {Diagnostic.SKIPPED_TASK: 2, Diagnostic.EXTRA_ANNOTATION: 1}
    assert read_records(save_records("b.parquet", records))[0].entities == records[0].entities


def make_task(number, *annotations, **keys):
    return {"id": number, "data": {"text": "my asthma is back"}, "annotations": list(annotations), **keys}


def test_label_studio_tasks_train_without_the_skipped_and_unannotated_ones(capsys):
    result = [{"type": "labels", "from_name": "ner", "value": ASTHMA}, {"type": "choices", "value": {}}]
    tasks = [
        make_task(1, {"result": []}, {"result": result, "ground_truth": True}),
        make_task(2, {"result": [], "was_cancelled": True}),
        make_task(3, predictions=[{"result": result}]),
    ]
    records = read_records(file := write_json(tasks))
    assert [(record.id, record.entities) for record in records] == [("1", [Span(3, 9, "Disease")]), ("3", None)]
    counted = (Diagnostic.EXTRA_ANNOTATION, Diagnostic.NON_SPAN_RESULT, Diagnostic.SKIPPED_TASK)
    assert records.diagnostics == dict.fromkeys((*counted, Diagnostic.UNANNOTATED_TASK), 1)
    run_cli("train", "crf", "--train_file", file, "--output_dir", "out")
    assert "train: 1 tweets" in capsys.readouterr().err


@pytest.mark.parametrize("control", ["label", "symptoms", "entities"])
def test_label_studio_flat_export(control):
    annotated = {"text": "my asthma is back", control: [ASTHMA], "id": 1, "annotator": 1, "annotation_id": 11}
    rows = [annotated, annotated | {"annotator": 2}, {"text": "sun", "id": 2, "annotator": 1, "annotation_id": 21}]
    records = read_records(write_json(rows))
    assert [record.entities for record in records] == [[Span(3, 9, "Disease")], []]
    assert records.diagnostics == {Diagnostic.EXTRA_ANNOTATION: 1}
    assert read_mentions(save_records("converted.csv", records)) == [["asthma"], []]


def test_label_studio_conll_has_labels_with_spaces():
    content = "-DOCSTART- -X- O\nsore -X- _ B-Side effect\nthroat -X- _ I-Side effect\nnow -X- _ O\n"
    assert get_mentions(read_records(write_file("a.conll", content))[0]) == [("sore throat", "Side effect")]


@pytest.mark.parametrize("command", ["tag", "convert"])
def test_model_output_is_written_as_label_studio_predictions(transformer_model, command):
    gold = save_records("gold.jsonl", parse_annotated_texts(["what a lovely day", "tengo [asma](Disease)"]))
    run_cli("tag", transformer_model, gold, "--output", "tagged.jsonl")
    argv = ("tag", transformer_model, gold, "--output") if command == "tag" else ("convert", "tagged.jsonl")
    run_cli(*argv, "tasks.json", "--format", "label-studio")
    assert [set(task) for task in read_json("tasks.json")] == [{"data", "predictions"}] * 2
    assert score_predictions(gold, "tasks.json").strict.f1 == 1
    capture_cli_error(InvalidDataError, "score", "tasks.json", "tasks.json")


def test_brat_fragments_may_be_out_of_order():
    write_file("brat/a.txt", "pain in my legs")
    write_file("brat/a.ann", "T1\tADR 11 15;0 4\tlegs pain\nT2\tX 8 10;5 7\tmy in\n")
    assert read_mentions("brat") == [["pain", "in my", "legs"]]


def test_tags_with_no_label():
    (record,) = read_records(write_file("a.tsv", "her\tO\nchronic\tB\nbronchitis\tI\n"))
    assert get_mentions(record) == [("chronic bronchitis", "Entity")]


@pytest.mark.parametrize(
    "cells",
    [
        "['zinc' 'for' \"flu's\"],['B-Drug' 'O' 'B-Disease']",
        "\"['zinc' 'for'\n \"\"flu's\"\"]\",\"[np.str_('B-Drug'), np.str_('O'), np.str_('B-Disease')]\"",
    ],
)
def test_numpy_lists_in_csv(cells):
    (record,) = read_records(write_file("a.csv", f"tokens,ner_tags\n{cells}\n"))
    assert (record.text, get_mentions(record)) == ("zinc for flu's", [("zinc", "Drug"), ("flu's", "Disease")])


def test_csv_of_the_datasets_library_reads_back():
    import datasets

    records = parse_annotated_texts(["[flu](X) and [tos](Y)", "none"])
    datasets.Dataset.from_list([record.to_dict() for record in records]).to_csv("a.csv")
    assert read_records("a.csv") == records


def test_tag_column_is_found_by_content_or_by_name():
    row = {"tokens": ["a", "flu"], "pos": ["DT", "NN"], "gold": ["O", "B-X"]}
    assert read_mentions([row]) == read_mentions([{"tokens": row["tokens"], "ner": row["gold"]}]) == [["flu"]]
    with pytest.raises(InvalidOptionError, match="gold, chunks"):
        read_records([row := row | {"chunks": ["B-NP", "I-NP"]}])
    assert read_mentions([row], label_column_name="chunks") == [["a flu"]]
    with pytest.raises(InvalidRowError, match="not a tag"):
        read_records([{"tokens": ["a", "flu"], "ner": [0, 1]}])


def test_tokens_are_aligned_with_the_text_of_their_row():
    (record,) = read_records([{"text": "flu,  again", "tokens": ["flu", ",", "again"], "ner_tags": ["O", "O", "B-X"]}])
    assert (record.text, record.spans) == ("flu,  again", [Span(6, 11, "X")])


def test_column_options_take_dotted_paths():
    row = {"record": {"text": "flu", "spans": [[0, 3, "X"]]}, "refs": [{"uri": "at://1"}]}
    options = {"text_column": "record.text", "id_column": "refs.0.uri", "label_column_name": "record.spans"}
    (record,) = read_records(write_rows("a.jsonl", row), **options)
    assert (record.id, record.text, record.spans, record.meta) == ("at://1", "flu", [Span(0, 3, "X")], row)
    with pytest.raises(InvalidOptionError, match="record.txet"):
        read_records("a.jsonl", text_column="record.txet")


def test_twarc_csv_has_escaped_line_breaks_and_a_retweet_column(crf_model):
    rows = [
        f"140000000000000000{number},{original},2021-06-02,so far:\\nfever" for number, original in enumerate(("", 7))
    ]
    file = write_file("a.csv", "\n".join(["id,referenced_tweets.retweeted.id,created_at,text", *rows]))
    run_cli("tag", crf_model, file, "--output", "tagged.csv")
    assert [record.text for record in read_records("tagged.csv")] == ["so far:\nfever"] * 2
    assert count_mentions("tagged.csv", no_retweets=True).record_count == 1


def test_x_post_fields_give_the_full_text():
    long_post = {"id": "1", "text": "cut…", "note_post": {"text": "a long post"}}
    repost = {"id": "2", "text": "RT @a: cut…", "referenced_posts": [{"type": "retweeted", "id": "3"}]}
    file = write_rows("a.jsonl", {"data": [long_post, repost], "includes": {"posts": [{"id": "3", "text": "full"}]}})
    assert [record.text for record in read_records(file)] == ["a long post", "RT @a: full"]


@pytest.mark.parametrize("source", ["data/tweets.js", "data"])
def test_x_account_archive(source):
    tweets = [{"tweet": {"id_str": "15", "full_text": "flu", "entities": {"hashtags": []}}}]
    write_file("data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets, indent=2)}")
    assert [(record.id, record.text) for record in read_records(source)] == [("15", "flu")]
