"""Our own parsers raise only HealthnerError. HEALTHNER_FUZZ_EXAMPLES runs that many random examples of each test."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from healthner import HealthnerError, Span, count_mentions, read_records, write_records
from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.parser import Rejection, parse_terms, parse_tweet
from healthner.diagnostics import Diagnostics
from healthner.formats.span_parser import align_spans, parse_exact_spans, parse_spans

EXAMPLE_COUNT = int(os.environ.get("HEALTHNER_FUZZ_EXAMPLES", 0))
fuzz = settings(max_examples=EXAMPLE_COUNT, derandomize=False) if EXAMPLE_COUNT else settings()
NUMBERS = ["0", "1", "3", "-1", "2.0", "1e9", "٣", "²", "9" * 20, "9" * 5000]
SEPARATORS = [" ", "\t", "\n", "\n\n", "\r", ",", ";", '"', "'", "\0", "\ufeff", "\x85", "😷"]


def join_fragments(*fragments, separators=SEPARATORS):
    characters = st.characters(codec="utf-8")
    parts = st.sampled_from(fragments) | st.sampled_from(NUMBERS) | st.sampled_from(separators) | characters
    return st.lists(parts, max_size=25).map("".join)


def join_lines(*cells, delimiter="\t"):
    """Mostly well-formed lines, so that parsing gets beyond the first one."""
    line = st.tuples(*(st.sampled_from(values) for values in cells)).map(delimiter.join)
    return st.lists(line | line | join_fragments(*(value for values in cells for value in values)), max_size=6).map(
        "\n".join
    )


def check_files(files, source):
    """Whatever is read must have valid spans, and must read back from our own formats."""
    with tempfile.TemporaryDirectory() as directory:
        for name, content in files.items():
            Path(directory, name).write_bytes(content.encode())
        try:
            records = read_records(Path(directory, source))
        except HealthnerError:
            return
        for record in records:
            assert all(0 <= span.start < span.end <= len(record.text or range(span.end)) for span in record.spans)
        for name in ("out.jsonl", "out.csv", "out.parquet"):
            write_records(records, Path(directory, name))
            read_back = read_records(Path(directory, name))
            assert [(r.text or "", r.entities) for r in read_back] == [(r.text or "", r.entities) for r in records], (
                name
            )
        if all(record.text is not None for record in records):
            write_records(records, Path(directory, "out.conll"))


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
@fuzz
@given(
    join_lines(
        ["flu", "#", "# id = ", "-DOCSTART-", "a -X- _ ", "1", ""], ["O", "B-X", "I-X", "E-Y", "B", "B-", "S- ", ""]
    )
)
@example(content="\x85flu B-X")
def test_conll(name, content):
    check_files({name: content}, name)


@fuzz
@given(
    join_fragments("flu ", "tos"),
    join_lines(["T1", "R1", "T"], ["X 0 3", "X 4 7;0 3", "X 3 0", "X 1 1;2 99"], ["flu", ""]),
)
def test_brat(text, annotations):
    check_files({"a.txt": text, "a.ann": annotations}, "a.ann")


@fuzz
@given(join_lines(["1", "1E+18", ""], [*NUMBERS, "-"], [*NUMBERS, "-"], ["X", " ", "-"], ["flu", '"', "'="]))
@example("1\t0\t1\tX\tflu")
def test_submission(rows):
    check_files({"a.tsv": f"tweets_id\tbegin\tend\ttype\textraction\n{rows}"}, "a.tsv")


CELL_FRAGMENTS = ["[", "]", "[[", "{", "}", "(", ")", ":", "'start':", '"end":', "'label':", "'X'", "[0,3,'X']", "..."]
CELL_FRAGMENTS += ["np.int64(", "None", "NaN", "'O'", "'B-X'", "\\", "[" * 300, "{1}", "b'a'", "1j", "'\\ud83d'"]


@pytest.mark.parametrize("header", ["id,text,entities", "text,label,meta", "tokens,ner_tags,text"])
@fuzz
@given(st.lists(st.just("'@flu tos") | join_fragments(*CELL_FRAGMENTS), min_size=3, max_size=3), st.booleans())
def test_table_cells(header, cells, is_quoted):
    row = ",".join('"{}"'.format(cell.replace('"', '""')) if is_quoted else cell for cell in cells)
    check_files({"a.csv": f"{header}\n{row}\n"}, "a.csv")


KEYS = st.sampled_from(
    """
    id text entities spans label labels start end start_offset end_offset score tokens ner_tags meta data annotations
    predictions result value type answer _task_hash annotation_id annotator Comments includes tweets tweet statuses
    id_str referenced_tweets note_tweet retweeted_status errors word_tags utf16_offsets
    """.split()
)
SCALARS = st.sampled_from(
    [None, True, 0, 1, 3, 2**64, 1.5, float("inf"), "", "flu 😷 tos", "O", "B-X", "accept", "labels"]
)
VALUES = st.recursive(
    SCALARS, lambda item: st.lists(item, max_size=3) | st.dictionaries(KEYS, item, max_size=4), max_leaves=12
)
SPANS = st.lists(
    st.dictionaries(KEYS, VALUES, max_size=2).map(lambda keys: {"start": 0, "end": 3, "label": "X"} | keys)
)
SPAN_FIELDS = {
    "start": st.sampled_from([0, 4, 3, -3]),
    "end": st.sampled_from([3, 7, 8]),
    "label": st.sampled_from(["X", " X"]),
}
OPTIONAL_FIELDS = {
    "text": st.sampled_from(["flu", "tos", None]),
    "score": st.sampled_from([0.5, None, "a"]),
    "cui": SCALARS,
}
ROWS = st.dictionaries(KEYS, VALUES | SPANS, max_size=4)


@fuzz
@given(st.lists(VALUES | ROWS | ROWS.map(lambda row: {"text": "flu 😷 tos"} | row), max_size=3))
@example([{"text": "flu", "spans": [], "annotation_id": 1, "annotator": [{"start": 0, "end": 3, "label": "X"}]}])
@example([{"id": 1, "data": {"text": "flu", "note_tweet": {"text": "a"}}, "annotations": []}])
@example([{"entities": []}, {"text": "flu", "tokens": []}])
def test_json_rows(rows):
    check_files({"a.jsonl": "\n".join(map(json.dumps, rows))}, "a.jsonl")


SPAN = {"start": 0, "end": 3, "text": "flu", "labels": ["X"]}
TWEET = {"id": "1", "text": "RT @a: flu", "referenced_tweets": [{"type": "retweeted", "id": "2"}]}
VALID_ROWS = [
    {"id": "1", "text": "flu 😷", "entities": [{"start": 0, "end": 3, "label": "X", "score": 0.5}], "meta": {"a": 1}},
    {"id": 1, "text": "😷 flu", "label": [[3, 6, "X"]], "Comments": []},
    {"id": 1, "data": "😷 flu", "label": [[3, 6, "X"]]},
    {"id": 1, "data": {"text": "flu"}, "annotations": [{"result": [{"type": "labels", "value": SPAN}]}]},
    {"data": {"text": "flu"}, "predictions": [{"result": [{"type": "labels", "value": SPAN, "score": 0.5}]}]},
    {"id": 1, "text": "flu", "ner": [SPAN], "annotator": 1, "annotation_id": 1},
    {"text": "flu", "spans": [{"start": 0, "end": 3, "label": "X"}], "answer": "accept", "_task_hash": 1},
    {"text": "a  flu", "tokens": ["a", "flu"], "ner_tags": ["O", "B-X"]},
    {"tokens": ["a", "flu"], "gold": ["O", "B"]},
    {"data": [TWEET], "includes": {"tweets": [{"id": "2", "note_tweet": {"text": "flu"}}]}, "errors": []},
    {"statuses": [{"id_str": "1", "full_text": "flu", "retweeted_status": {"extended_tweet": {"full_text": "a"}}}]},
]


def mutate_value(value, data):
    """Replace, add or remove one node, at any depth."""
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 5:
        return data.draw(VALUES)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    match data.draw(st.integers(0, 5)):
        case 5:
            del copy[key]
        case 4 if isinstance(copy, dict):
            copy[data.draw(KEYS)] = data.draw(VALUES)
        case _:
            copy[key] = mutate_value(copy[key], data)
    return copy


@fuzz
@given(st.sampled_from(VALID_ROWS), st.data())
def test_mutated_exports(row, data):
    mutated = mutate_value(row, data)
    rows = data.draw(st.sampled_from([[mutated], [row, mutated], [mutated, mutate_value(mutated, data), row]]))
    check_files({"a.jsonl": "\n".join(map(json.dumps, rows))}, "a.jsonl")


@fuzz
@given(st.lists(st.fixed_dictionaries(SPAN_FIELDS, optional=OPTIONAL_FIELDS), max_size=3))
def test_span_shortcut_equals_the_general_parser(items):
    if (spans := parse_exact_spans(items, "flu tos")) is not None:
        expected = align_spans(parse_spans(items, "1"), "flu tos", "1", Diagnostics())
        assert list(map(Span.to_dict, spans)) == list(map(Span.to_dict, expected))


DATE_FRAGMENTS = [
    "2021",
    "2021-03-14",
    "03",
    "14",
    "31",
    "T",
    "09:30",
    ":",
    "Z",
    "GMT",
    "+99",
    "-0500",
    "March",
    "pm",
    "Sun",
]


@fuzz
@given(
    join_fragments(*DATE_FRAGMENTS, "0001", "9999", "de", separators=[*" /-.,()"])
    | st.floats()
    | st.integers()
    | VALUES
)
def test_dates(value):
    with suppress(HealthnerError):
        rows = [{"text": "flu", "entities": [], "date": value}]
        assert 1979 <= count_mentions(rows, by="day", timezone="Asia/Tokyo").rows[0].period.year <= 2101


@fuzz
@given(
    join_fragments(
        "<think>", "</think>", "Sure! ", "Here is", "Tweet:", "1. ", "- ", "gout", "Note", "```", *"[]{}:.“”"
    )
    | VALUES.map(json.dumps),
    st.booleans(),
)
@example("[" * 5000, False)
def test_llm_replies(text, is_truncated):
    reply = Reply(text, is_truncated)
    assert isinstance(tweet := parse_tweet(reply), Rejection) or (tweet and "</think>" not in tweet)
    assert all(isinstance(term, str) and term for term in parse_terms(reply))
