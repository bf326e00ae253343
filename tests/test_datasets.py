import hashlib
import json
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from helpers import (
    capture_cli_error,
    get_corpus_path,
    get_mentions,
    read_json,
    run_cli,
    write_file,
    write_rows,
    write_socialdisner_archive,
)
from servers.loopback import serve_loopback

from healthner import read_records
from healthner.corpora import mets_cov_annotations, socialdisner
from healthner.corpora.mets_cov_annotations import Annotation, join_texts
from healthner.corpora.mets_cov_tokenizer import tokenize_text
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidDataError, OutputExistsError, SourceNotFoundError

BUILD_SOCIALDISNER = ("dataset", "socialdisner", "--output_dir", "out")
BUILD_METS_COV = ("dataset", "mets_cov", "--output_dir", "out")


@pytest.fixture
def load_dataset(tmp_path):
    import datasets

    return lambda *arguments: datasets.load_dataset(*arguments, cache_dir=str(tmp_path / ".datasets"))


@pytest.mark.parametrize("prefix", ["socialdisner/", "SocialDisNER_Data/training-validation-data/"])
@pytest.mark.parametrize("is_extracted", [False, True])
def test_socialdisner_realigns_or_counts_each_invalid_mention(prefix, is_extracted):
    source = write_socialdisner_archive(prefix)
    if is_extracted:
        zipfile.ZipFile(source).extractall(source := "extracted")
    run_cli(*BUILD_SOCIALDISNER, "--source", source)
    mentions = [[text for text, _ in get_mentions(record)] for record in read_records("out", split="train")]
    assert mentions == [["asma"], ["gripe", "tos"]]
    expected = (Diagnostic.TRIMMED_SPAN, Diagnostic.MENTION_REALIGNED, Diagnostic.MENTION_NOT_IN_TEXT)
    assert read_json("out/healthner.json")["losses"] == dict.fromkeys(expected, 1)


def test_load_dataset_returns_a_rebuild_and_the_unlabelled_config(load_dataset):
    for mention in ("asma", "acné"):
        run_cli(*BUILD_SOCIALDISNER, "--source", write_socialdisner_archive(mention=mention, has_unlabelled_split=True))
        row = {"id": "1", "text": f"tengo {mention}", "entities": [{"start": 6, "end": 10, "label": "ENFERMEDAD"}]}
        assert load_dataset("out")["train"][0] == row
    assert load_dataset("out", "unlabelled")["test"][0] == {"id": "4", "text": "hola"}


def test_socialdisner_download_is_verified(monkeypatch):
    content, path = write_socialdisner_archive().read_bytes(), "/records/1/files/a.zip"
    record = {"files": [{"key": "a.zip", "checksum": f"md5:{hashlib.md5(content).hexdigest()}"}]}
    responses = {"/api/records/1": (200, record, {})}
    with serve_loopback(lambda method, path, *_: responses.get(path, (404, b"", {}))) as url:
        monkeypatch.setattr(socialdisner, "URL", url + path)
        assert "--source" in str(capture_cli_error(SourceNotFoundError, *BUILD_SOCIALDISNER))
        responses[path] = 200, write_socialdisner_archive(mention="acné").read_bytes(), {}
        assert "md5 checksum" in str(capture_cli_error(SourceNotFoundError, *BUILD_SOCIALDISNER))
        responses[path] = 200, content[:-30], {}
        assert "zip" in str(capture_cli_error(SourceNotFoundError, *BUILD_SOCIALDISNER, "--source", url + path))
        responses[path] = 200, content, {}
        run_cli(*BUILD_SOCIALDISNER)
        next(Path(".cache").rglob("a.zip")).write_bytes(content[:100])
        run_cli(*BUILD_SOCIALDISNER)
    run_cli(*BUILD_SOCIALDISNER)
    assert len(read_records("out", split="validation")) == 1
    assert "X's developer terms" in Path("out/README.md").read_text()


def test_build_never_replaces_other_files():
    notes, argv = write_file("out/notes.txt", "notes"), (*BUILD_SOCIALDISNER, "--source", write_socialdisner_archive())
    capture_cli_error(OutputExistsError, *argv)
    notes.unlink()
    run_cli(*argv)
    write_file(notes, "notes")
    run_cli(*argv)
    assert notes.read_text() == "notes"


@pytest.fixture
def annotation_directory():
    label = {"type": "Symptom", "start_index": 5, "end_index": 7, "value": "sore throat", "sentiment": "negative"}
    for index, name in enumerate(mets_cov_annotations.FILE_NAMES.values()):
        rows = "".join(f"{index}{row_number}\t{[label]}\n" for row_number in (1, 2, 3))
        write_file(f"annotations/{name}", f"tweet_id\tlabels\n{rows}")
    return Path("annotations")


def test_mets_cov_without_text_lists_the_missing_ids(annotation_directory, load_dataset, monkeypatch):
    with serve_loopback(lambda method, path, *_: (200, (annotation_directory / path[1:]).read_bytes(), {})) as url:
        monkeypatch.setattr(mets_cov_annotations, "URL", url)
        assert "sha256 checksum" in str(capture_cli_error(SourceNotFoundError, *BUILD_METS_COV))
        run_cli(*BUILD_METS_COV, "--source", url)
    assert load_dataset("out", "annotations")["test"][0]["labels"][0]["sentiment"] == "negative"
    assert len(Path("out/tweet_ids.txt").read_text().split()) == 9
    error = capture_cli_error(InvalidDataError, "train", "crf", "--dataset_name", "out", "--output_dir", "model")
    assert "--tweets" in str(error)


def test_mets_cov_aligns_labels_and_reports_missing_tweets(annotation_directory, capsys):
    text = "it's https://t.co/x &amp; bad😷sore  throat"
    rows = [{"id": tweet_id, "text": text} for tweet_id in ("01", "11", "21")] + [{"id": "02", "text": "edited since"}]
    run_cli(*BUILD_METS_COV, "--source", annotation_directory, "--tweets", write_rows("tweets.jsonl", *rows))
    (record,) = read_records("out", split="train")
    assert (record.text, get_mentions(record)) == (text, [("sore  throat", "Symptom")])
    diagnostics = read_json("out/healthner.json")["losses"]
    for diagnostic in (Diagnostic.MISSING_TEXT, Diagnostic.CHANGED_TEXT):
        assert diagnostics[diagnostic.format(split="train")] == 1
    run_cli("train", "crf", "--dataset_name", "out", "--output_dir", "model")
    for output in (capsys.readouterr().out, Path("model/README.md").read_text(), Path("out/README.md").read_text()):
        assert "1 of 3 train tweets" in output


def test_mets_cov_builds_from_bioes_files():
    for name in ("train", "valid", "test"):
        write_file(f"bioes/{name}.bioes", "#flu S-Disease\nagain O\n")
    run_cli(*BUILD_METS_COV, "--source", "bioes")
    assert get_mentions(read_records("out", split="validation")[0]) == [("#flu", "Disease")]


def test_mets_cov_tokenizer_matches_the_authors_tokens():
    import emoji

    lines = get_corpus_path("mets-cov/tokenisation-pairs.jsonl").read_text().split("\n")[:400]
    assert len(lines) == 400
    for pair in map(json.loads, lines):
        tokens = tokenize_text(pair["text"])
        assert [token.text for token in tokens] == pair["tokens"]
        assert all(token.text in emoji.demojize(pair["text"][token.start : token.end]) for token in tokens)


def test_bear_spans_round_trip_through_mets_cov_annotations():
    for record in read_records(get_corpus_path("bear")):
        tokens = tokenize_text(record.text)
        first_indices = {token.start: index for index, token in enumerate(tokens)}
        stop_indices = {token.end: index + 1 for index, token in enumerate(tokens)}
        spans = [span for span in record.spans if span.start in first_indices and span.end in stop_indices]
        annotations = []
        for span in spans:
            first, stop = first_indices[span.start], stop_indices[span.end]
            value = " ".join(token.text for token in tokens[first:stop])
            annotations.append(
                Annotation(start_index=first, end_index=stop, label=span.label, value=value, sentiment=None)
            )
        assert join_texts("train", {"1": annotations}, {"1": record.text}, Counter())[0].spans == spans


def test_real_corpora_have_their_published_sizes():
    run_cli(*BUILD_SOCIALDISNER, "--source", get_corpus_path("socialdisner/socialdisner.zip"))
    manifest = read_json("out/healthner.json")
    assert manifest["sizes"]["default"] == {
        "train": {"tweets": 5000, "mentions": 15172},
        "validation": {"tweets": 2500, "mentions": 4252},
    }
    assert manifest["losses"][Diagnostic.MENTION_NOT_IN_TEXT] == 1
    run_cli("dataset", "mets_cov", "--source", get_corpus_path("mets-cov"), "--output_dir", "mets-cov")
    sizes = read_json("mets-cov/healthner.json")["sizes"]["annotations"]
    assert [size["tweets"] for size in sizes.values()] == [7000, 1500, 1500]


@pytest.mark.parametrize(
    ("text", "expected_tokens"),
    [("told to 'stay home'", "told to ' s tay home '"), ("a <b\nc> d <> e", "a d <> e"), ("it’seems", "it ’s eems")],
)
def test_mets_cov_tokenization_follows_the_authors(text, expected_tokens):
    assert [token.text for token in tokenize_text(text)] == expected_tokens.split()


def test_mets_cov_checksums_are_those_of_the_authors_files():
    for split, name in mets_cov_annotations.FILE_NAMES.items():
        digest = hashlib.sha256(get_corpus_path(f"mets-cov/{name}").read_bytes()).hexdigest()
        assert mets_cov_annotations.CHECKSUMS[split] == f"sha256:{digest}"
