import csv
import errno
import html
import json
import os
import random
import shutil
import subprocess
import time
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ENCODER_FAMILIES,
    TINY_SET,
    build_command,
    capture_cli_error,
    get_offsets,
    run_cli,
    run_in_two_processes,
    run_python,
    run_subprocess,
    write_file,
    write_rows,
)
from hypothesis import given
from hypothesis import strategies as st

from healthner import Tagger, read_records
from healthner.errors import FormatVersionError, InvalidRowError, ResumeMismatchError
from healthner.models.backends import onnx_graph
from healthner.models.loading import locate_model
from healthner.tagging import chunk_store
from healthner.tagging.deduplication import PredictionCache

load_tagger = cache(Tagger.from_pretrained)
FRAGMENTS = st.sampled_from(["asma", "#gripe", " ", "😷", "\u200d", "dengue", "\n", "e\u0301", "\ud83d"])
TEXTS = st.lists(FRAGMENTS | st.text(max_size=4)).map("".join)


def copy_without_export(model):
    return Path(shutil.copytree(model, "copy", ignore=shutil.ignore_patterns("int8")))


@pytest.mark.parametrize(("runtime", "expected_runtime"), [("auto", "int8"), ("exact", "exact")])
@pytest.mark.parametrize("family", ENCODER_FAMILIES)
def test_saved_model_predicts_its_training_spans(get_trained_model, family, runtime, expected_runtime):
    tagger = load_tagger(get_trained_model(family), runtime)
    assert tagger.runtime["runtime"] == expected_runtime
    assert tagger(["", "   ", "\u200b", *(r.text for r in TINY_SET)]) == [[], [], [], *(r.spans for r in TINY_SET)]


@pytest.mark.parametrize("family", ENCODER_FAMILIES)
@given(st.lists(TEXTS, max_size=5))
def test_spans_are_disjoint_slices_and_independent_of_the_batch(get_trained_model, family, texts):
    tagger = load_tagger(get_trained_model(family), "auto")
    # A text with its words reversed often has the same length, so the two share a batch.
    texts += [" ".join(reversed(text.split(" "))) for text in texts]
    for text, spans in zip(texts, tagger(texts), strict=True):
        assert [span.to_dict() for span in spans] == [span.to_dict() for span in tagger(text)]
        assert all(span.text == text[span.start : span.end] != "" for span in spans)
        assert all(left.end <= right.start for left, right in pairwise(spans))


def test_each_distinct_text_is_predicted_once():
    predicted_texts = []

    def predict_spans(texts):
        predicted_texts.extend(texts)
        return [[text] for text in texts]

    predictions = PredictionCache(predict_spans)
    first, _, repeated = predictions.predict(["a", "b", "a"])
    first.clear()
    assert [repeated, *predictions.predict(["c", "a"])] == [["a"], ["c"], ["a"]]
    assert predicted_texts == ["a", "b", "c"]


@pytest.mark.slow
@pytest.mark.network
def test_distilbert_export_approximates_the_logits(tiny_file):
    flags = (
        "--layers",
        1,
        "--max_steps",
        20,
        "--save_strategy",
        "no",
        "--train_file",
        tiny_file,
        "--output_dir",
        "out",
    )
    run_cli("train", "--model_name_or_path", "distilbert/distilbert-base-uncased", *flags)
    quantized, exact = map(locate_model("out").load_predictor, ("auto", "exact"))
    windows = quantized.encoder.encode([record.text for record in TINY_SET]).windows
    assert quantized.runtime["runtime"] == "int8"
    assert np.allclose(np.concatenate(quantized.backend(windows)), np.concatenate(exact.backend(windows)), atol=0.3)


def test_token_list_gives_the_mentions_of_the_joined_text(transformer_model):
    run_cli(
        "tag",
        transformer_model,
        write_rows("a.jsonl", {"tokens": ["took", "hydroxychloroquine"]}),
        "--output",
        "b.jsonl",
    )
    assert get_offsets(read_records("b.jsonl")[0].spans) == [(5, 23)]


def test_exported_model_imports_neither_torch_nor_file_readers(transformer_model, capsys):
    run_cli("export", copy_without_export(transformer_model))
    assert "runtime: int8" in capsys.readouterr().out
    code = "import sys, healthner; print(healthner.Tagger.from_pretrained('copy')('tengo asma')[0].text, *sys.modules)"
    mention, *modules = run_python(code).split()
    assert mention == "asma"
    assert not {"torch", "healthner.formats", "healthner.corpora", "healthner.scoring"} & set(modules)


def test_read_only_model_is_exported_to_the_cache(transformer_model, monkeypatch):
    directory = copy_without_export(transformer_model)
    monkeypatch.setattr(os, "access", lambda *_: False)  # file modes do not restrict root
    assert ".cache" in Tagger.from_pretrained(directory).runtime["folder"]
    assert not (directory / "int8").exists()


def test_export_of_other_weights_is_not_used(get_trained_model):
    directory = copy_without_export(get_trained_model("bpe"))
    shutil.copytree(load_tagger(get_trained_model("wordpiece"), "auto").runtime["folder"], directory / "int8")
    assert Tagger.from_pretrained(directory)(TINY_SET[9].text) == TINY_SET[9].spans


def test_inaccurate_export_falls_back_to_full_precision(transformer_model, monkeypatch):
    monkeypatch.setattr(onnx_graph, "_get_position_embeddings", lambda *_: np.full((160, 64), np.nan, "f"))
    tagger = Tagger.from_pretrained(copy_without_export(transformer_model))
    assert (tagger.runtime["runtime"], get_offsets(tagger("tengo asma"))) == ("exact", [(6, 10)])


def test_later_format_version_is_rejected(crf_model):
    manifest = Path(shutil.copytree(crf_model, "copy"), "healthner.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(FormatVersionError):
        Tagger.from_pretrained("copy")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "parquet"])
def test_output_preserves_row_order_and_columns(transformer_model, suffix):
    file = write_file("a.csv", "id,city,text\n9,Lima,tengo asma\n3,Oslo,\n5,Rome,😷gripe\n")
    run_cli("tag", transformer_model, file, "--output", f"out.{suffix}")
    rows = [(record.id, record.meta, get_offsets(record.spans)) for record in read_records(f"out.{suffix}")]
    assert rows == [("9", {"city": "Lima"}, [(6, 10)]), ("3", {"city": "Oslo"}, []), ("5", {"city": "Rome"}, [(1, 6)])]


def test_submission_format(transformer_model):
    run_cli(
        "tag", transformer_model, write_file("a.txt", "tengo asma\n"), "--output", "out.tsv", "--format", "submission"
    )
    with Path("out.tsv").open() as file:
        assert list(csv.reader(file, delimiter="\t"))[1:] == [["1", "6", "10", "Disease", "asma"]]


def test_standard_input_and_output(transformer_model):
    load_tagger(transformer_model, "auto")
    lines = run_subprocess(build_command("tag", transformer_model, "-"), input="tengo asma\n\n").splitlines()
    assert [[span["text"] for span in json.loads(line)["entities"]] for line in lines] == [["asma"], []]


def test_annotated_text_format(transformer_model, capsysbinary):
    run_cli("tag", transformer_model, write_file("a.txt", "#asma#gripe\n"), "--format", "text")
    assert capsysbinary.readouterr().out == b"#[asma](Disease)#[gripe](Disease)\n"


def test_invalid_row_is_skipped_and_logged(crf_model, capsys):
    file = write_file("a.jsonl", '{"text": "a"}\n{oops\n{"text": "b"}\n')
    run_cli("tag", crf_model, file, "--output", "out.jsonl", "--max_invalid_share", 0.5)
    assert [record.id for record in read_records("out.jsonl")] == ["1", "3"]
    assert Path("out.jsonl.bad_rows.log").read_text().startswith("a.jsonl, line 2: this is not valid JSON")
    assert "bad_rows.log: 1" in capsys.readouterr().err
    error = capture_cli_error(
        InvalidRowError, "tag", crf_model, write_rows("b.jsonl", {"mensaje": "a"}), "--output", "b.csv"
    )
    assert "--text_column" in error.problem


@pytest.fixture
def large_file(crf_model, small_sample):
    """A file of eight chunks. The output of an uninterrupted job is in expected.jsonl."""
    texts = [record.text for record in read_records(small_sample)]
    file = write_rows("tweets.jsonl", *({"text": f"{texts[index % len(texts)]} {index}"} for index in range(15_000)))
    run_cli("tag", crf_model, file, "--output", "expected.jsonl")
    return file


@pytest.mark.slow
def test_interrupted_job_resumes_to_the_same_output(crf_model, large_file, transformer_model):
    rng, argv = random.Random(0), ("tag", crf_model, large_file, "--output", "out.jsonl")
    for chunk_count in (1, 3):
        with subprocess.Popen(build_command(*argv), stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and len(list(Path().glob(".out.jsonl.unfinished/[0-9]*"))) < chunk_count:
                time.sleep(0.002)
            time.sleep(rng.random() / 50)
            process.kill()
        assert not Path("out.jsonl").exists()
    assert capture_cli_error(ResumeMismatchError, "tag", transformer_model, *argv[2:]).changed_keys == ["model"]
    other_file = write_file("other.txt", "flu")
    assert capture_cli_error(ResumeMismatchError, "tag", crf_model, other_file, *argv[3:]).changed_keys == ["input"]
    run_cli(*argv)
    assert Path("out.jsonl").read_bytes() == Path("expected.jsonl").read_bytes()
    assert not Path(".out.jsonl.unfinished").exists()


@pytest.mark.slow
def test_full_disk_loses_no_finished_chunk(crf_model, large_file, monkeypatch):
    paths, write_jsonl = [], chunk_store.write_jsonl

    def write_until_disk_is_full(path, rows):
        paths.append(path)
        write_jsonl(Path("/dev/full") if len(paths) == 4 else path, rows)

    monkeypatch.setattr(chunk_store, "write_jsonl", write_until_disk_is_full)
    argv = ("tag", crf_model, large_file, "--output", "out.jsonl")
    assert capture_cli_error(OSError, *argv).errno == errno.ENOSPC
    run_cli(*argv)
    assert len(paths) == 8 + 1
    assert Path("out.jsonl").read_bytes() == Path("expected.jsonl").read_bytes()


@pytest.mark.slow
def test_two_processes_give_the_output_of_one(crf_model, large_file):
    run_in_two_processes("tag", crf_model, large_file, "--output", "out.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("expected.jsonl").read_bytes()


def to_bold(text):
    return "".join(chr(ord("𝗮") + ord(letter) - ord("a")) if "a" <= letter <= "z" else letter for letter in text)


@pytest.mark.parametrize("family", [*ENCODER_FAMILIES, "crf"])
def test_styled_letters_and_html_escapes_give_the_plain_mentions(get_trained_model, crf_model, family):
    tagger = load_tagger(crf_model if family == "crf" else get_trained_model(family), "exact")
    text = "flu & asthma >" if family != "crf" else "my flu & asthma, fever > 39"
    expected = [(span.text, span.score) for span in tagger(text)]
    assert expected and [(html.unescape(span.text), span.score) for span in tagger(html.escape(text))] == expected
    assert [span.text for span in tagger(to_bold(text))] == [to_bold(mention) for mention, _ in expected]


def test_mention_that_contains_a_surrogate_is_a_slice_of_the_given_text(transformer_model):
    text = TINY_SET[9].text.replace("back pain", "back\ud83dpain")
    assert load_tagger(transformer_model, "exact")(text)[-1].text == "chronic back\ud83dpain"
