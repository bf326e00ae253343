import csv
import shutil
import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import (
    ROOT,
    TINY_SET,
    capture_cli_error,
    get_corpus_path,
    get_mentions,
    parse_annotated_text,
    run_cli,
    run_python,
    save_records,
    write_file,
)
from hypothesis import example, given, settings
from hypothesis import strategies as st

from healthner import Record, Span, read_records, write_records
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidRowError, OutputExistsError

# The format for each output name; None means that the suffix determines it.
LOSSLESS_FORMATS = {
    "a.jsonl": None, "a.jsonl.zst": None, "a.json": None, "a.csv": None, "a.tsv.gz": None, "a.xlsx": None,
    "a.parquet": None, "brat": "brat", "studio.json": "label-studio", "doccano.jsonl": "doccano",
    "archive": "socialdisner",
}  # fmt: skip
SCHEMES = ("iob1", "iob2", "bioes", "bilou")


def strip_meta(records):
    return sorted((record.id, record.text, record.entities) for record in records)


@st.composite
def record_lists(draw):
    special = st.sampled_from([*"\"',;\t\r\n=@-+ \\😷é\u200b\x0b\u2028", "_x000D_", "\r\n"])
    affix = st.lists(special | st.characters(codec="utf-8", min_codepoint=1), max_size=6).map("".join)
    return [
        Record(str(index), f"{prefix}flu{suffix}", [Span(len(prefix), len(prefix) + 3, "X")])
        for index, (prefix, suffix) in enumerate(pairwise(draw(st.lists(affix, min_size=2, max_size=6))))
    ]


@pytest.mark.parametrize("name", LOSSLESS_FORMATS)
@settings(max_examples=25)
@given(record_lists())
@example(records=[Record("0", "😷😷 flus tos", [Span(5, 9, "X")])])
def test_any_text_round_trips(name, records):
    with tempfile.TemporaryDirectory() as directory:
        write_records(records, Path(directory, name), format=LOSSLESS_FORMATS[name])
        assert strip_meta(read_records(Path(directory, name))) == strip_meta(records)


def test_span_attribute_needs_only_its_declaration():
    package = Path(shutil.copytree(ROOT / "healthner", "healthner"))
    declaration = "    score: float | None = field(default=None, compare=False)\n"
    source = (package / "records.py").read_text()
    (package / "records.py").write_text(source.replace(declaration, declaration + "    concept: str | None = None\n"))
    code = """
from healthner import *
for name in ("a.jsonl", "a.csv", "a.xlsx", "a.parquet"):
    write_records([Record("1", "flu now", [Span(0, 4, "X", concept="C1")])], name)
    print(read_records(name)[0].spans[0].concept)
"""
    assert run_python(code).split() == ["C1"] * 4


@pytest.mark.parametrize("scheme", SCHEMES)
def test_conll_preserves_the_mentions(scheme):
    run_cli("convert", save_records("a.jsonl", TINY_SET), f"a.{scheme}")
    assert list(map(get_mentions, read_records(f"a.{scheme}"))) == list(map(get_mentions, TINY_SET))


def test_spans_that_conll_cannot_store_are_counted():
    record = parse_annotated_text("[back pain](X) #vacuna[vph](X)")
    record.entities.append(Span(5, 9, "Y"))
    diagnostics = write_records([record], "a.conll").diagnostics
    assert diagnostics[Diagnostic.OVERLAPPING_SPAN] == diagnostics[Diagnostic.MISALIGNED_SPAN] == 1


def test_line_formats_write_one_line_per_record():
    records = [parse_annotated_text("[flu](X)\nagain")]
    diagnostics = write_records(records, "plain.txt").diagnostics
    assert diagnostics == {Diagnostic.DROPPED_SPAN: 1, Diagnostic.CHANGED_LINE_BREAKS: 1}
    write_records(records, "annotated.txt", format="text")
    assert (Path("plain.txt").read_text(), Path("annotated.txt").read_text()) == ("flu again\n", "[flu](X) again\n")


def test_convert_reports_a_discontinuous_span(capsys):
    write_file("brat/1.txt", "back and neck pain")
    write_file("brat/1.ann", "T1\tX 0 4;14 18\tback pain\n")
    run_cli("convert", "brat", "a.jsonl")
    assert capsys.readouterr().err.splitlines()[1:] == [f"{Diagnostic.DISCONTINUOUS_SPAN}: 1"]


def test_formulas_are_escaped_in_csv():
    texts = ["=1+1", "+a", "-a", "@mum flu", "'=quoted"]
    write_records([Record(str(index), text) for index, text in enumerate(texts)], "a.csv")
    with Path("a.csv").open() as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{text}" for text in texts]
    assert [record.text for record in read_records("a.csv")] == texts


def test_formula_like_mention_round_trips_in_the_socialdisner_layout():
    records = [parse_annotated_text("thanks [@mum](Person)")]
    write_records(records, "archive", format="socialdisner")
    assert read_records("archive") == records


def test_output_is_atomic_and_needs_overwrite():
    write_file("out.jsonl", "original")
    capture_cli_error(OutputExistsError, "convert", "sample", "out.jsonl")
    invalid_file = write_file("a.jsonl", '{"text": "a"}\n{oops\n')
    assert capture_cli_error(InvalidRowError, "convert", invalid_file, "out.jsonl", "--overwrite").line == 2
    assert (Path("out.jsonl").read_text(), len(list(Path().iterdir()))) == ("original", 2)


@pytest.mark.parametrize(("corpus", "expected_size"), [("bear", 408), ("tweebank-ner", 1201)])
def test_real_corpora_round_trip_in_each_format(corpus, expected_size):
    records = read_records(get_corpus_path(corpus), split="test")
    assert len(records) == expected_size
    conll_formats = {f"a.{scheme}": None for scheme in SCHEMES if corpus == "tweebank-ner"}
    for name, format_name in (LOSSLESS_FORMATS | conll_formats).items():
        write_records(records, name, format=format_name)
        assert strip_meta(read_records(name)) == strip_meta(records), name
