"""Files that earlier releases saved must open with the same results. `fixtures/create_fixtures.py` wrote them."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from helpers import read_json, run_cli, write_file
from servers.llm import MODEL_NAME
from servers.loopback import serve_loopback

from healthner import Tagger, read_records

FIXTURES = Path(__file__).with_name("fixtures")
SYSTEMS = ["transformer", "crf", "lstm-crf", "flair-t", "flair-s"]


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("v*")))
def expected(request):
    """Extract one format version's files into the working directory, and return its expected outputs."""
    with tarfile.open(FIXTURES / request.param / "files.tar.xz") as archive:
        archive.extractall(filter="data")
    return json.loads((FIXTURES / request.param / "expected.json").read_text(encoding="utf-8"))


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("system", SYSTEMS)
def test_model_predicts_the_same_spans_and_scores(expected, system):
    saved_files = read_files("models")
    for runtime, expected_spans in expected["spans"][system].items():
        tagger = Tagger.from_pretrained(f"models/{system}", "auto" if runtime == "int8" else "exact")
        # Quantization rounds differently on other instruction sets.
        tolerance = 0.02 if runtime == "int8" else 0.001
        assert tagger.runtime["runtime"] == runtime
        assert any(expected_spans)
        assert [[span.to_dict() for span in spans] for spans in tagger(expected["texts"])] == [
            [span | {"score": pytest.approx(span["score"], abs=tolerance)} for span in spans]
            for spans in expected_spans
        ]
    assert read_files("models") == saved_files, "the saved export was rebuilt"


def test_dataset_keeps_its_records_and_split_roles(expected):
    for split, rows in expected["dataset"].items():
        assert [record.to_dict() for record in read_records("dataset", split=split)] == rows
    run_cli("train", "crf", "--dataset_name", "dataset", "--output_dir", "model")
    assert read_json("model/healthner.json")["run"]["roles"] == {"validation": "reported"}


@pytest.mark.parametrize("method", ["eka", "da"])
def test_generation_replays_from_the_llm_cache(expected, method):
    directory, requests = Path("generation", method), []
    saved_files, saved_report = read_files(directory), read_json(directory / "report.json")
    with serve_loopback(lambda *request: (requests.append(request), (404, {}, {}))[1]) as url:
        argv = ["augment", "--train_file", "corpus.jsonl", "--llm", MODEL_NAME, "--base_url", url, "--method", method]
        argv += ["--num_instances", 8, "--output_dir", directory]
        run_cli(*argv)
        run_cli(*argv, "--overwrite_output_dir")
    assert not requests
    assert read_json(directory / "report.json") | {"requests": None} == saved_report | {"requests": None}
    for path, content in saved_files.items():
        if path.suffix == ".jsonl":
            assert path.read_bytes() == content
        elif path.name != "report.json":
            current = read_json(path)
            current.pop("gold_digests", None)  # an optional key of the manifest
            assert current == json.loads(content)


def test_tagged_csv_reads_and_counts(expected):
    assert [record.to_dict() for record in read_records("tagged.csv")] == expected["tagged"]
    run_cli("counts", "tagged.csv", "--output", "counts.csv")
    rows, expected_rows = (
        list(csv.reader(x)) for x in (Path("counts.csv").read_text().splitlines(), expected["counts"])
    )
    assert [row[: len(expected_rows[0])] for row in rows] == expected_rows


@pytest.mark.parametrize("system", ["transformer", "flair-s"])
def test_model_is_replaced_without_the_users_files(expected, system):
    user_files = [
        write_file(f"models/{system}/{name}", "mine") for name in ("endpoint/app.py", "predictions_2021.jsonl")
    ]
    run_cli(
        "train", "crf", "--train_file", "corpus.jsonl", "--output_dir", f"models/{system}", "--overwrite_output_dir"
    )
    names = {path.relative_to(f"models/{system}").as_posix() for path in read_files(f"models/{system}")}
    expected_names = {"README.md", "crf.json", "healthner.json", "scores.json", "predictions_train.jsonl"}
    expected_names.add("training_digests.txt")
    assert {name for name in names if "int8" not in name} == expected_names | {
        "endpoint/app.py",
        "predictions_2021.jsonl",
    }
    assert [file.read_text() for file in user_files] == ["mine"] * 2


def test_comparison_reuses_its_finished_runs(expected):
    saved_files = read_files("comparison/crf")
    saved_table = Path("comparison/comparison.csv").read_text()
    run_cli("compare", "crf", "--dataset_name", "dataset", "--seeds", 1, "--output_dir", "comparison")
    assert read_files("comparison/crf") == saved_files
    assert Path("comparison/comparison.csv").read_text() == saved_table
