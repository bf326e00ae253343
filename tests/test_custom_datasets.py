import json
from importlib.metadata import version
from pathlib import Path

import huggingface_hub
import pytest
from helpers import (
    BLOCK_HEALTHNER_IMPORT,
    DISABLE_DATASET_VIEWER,
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    read_json,
    run_as_another_user,
    run_cli,
    save_records,
    write_file,
    write_rows,
)
from servers.hub import Repo

from healthner import read_records, train_model
from healthner.errors import OutputExistsError, PrivacyError

CITATION = "@misc{key,\n  title = {``` A corpus}\n}"


@pytest.fixture
def build_argv():
    save_records("corpus/train.jsonl", TINY_SET)
    write_file("corpus/dev.conll", "chronic B-Disease\npain I-Disease\nagain O\n")
    write_rows("corpus/test.jsonl", {"id": "1", "text": "unlabelled", "author": "zanzibarite"})
    return "dataset", "custom", "--source", "corpus", "--output_dir", "built"


@pytest.mark.slow
def test_pushed_corpus_has_a_tokens_config_that_loads_without_healthner(hub, build_argv):
    capture_cli_error(PrivacyError, *build_argv, "--push_to_hub", "me/corpus", "--public")
    run_cli(*build_argv, "--push_to_hub", "me/corpus")
    assert hub.repos["dataset", "me/corpus"].private
    code = """import json
for name in ("me/corpus", "../built"):
    data = datasets.load_dataset(name, "tokens")
    feature, row = data["train"].features["ner_tags"].feature, data["train"][5]
    assert isinstance(feature, datasets.ClassLabel) and data["validation"].features == data["train"].features
    print(json.dumps([list(data), list(datasets.load_dataset(name)), feature.names, row["tokens"], row["ner_tags"]]))"""
    by_id, by_path = map(
        json.loads, run_as_another_user(hub, BLOCK_HEALTHNER_IMPORT + DISABLE_DATASET_VIEWER + code).splitlines()
    )
    assert (
        by_id
        == by_path
        == [
            ["train", "validation"],
            ["train", "validation", "test"],
            ["O", "B-Disease", "I-Disease", "B-Drug", "I-Drug"],
            ["#", "Dia", "Mundial", "Del", "Asma"],
            [0, 0, 0, 0, 1],
        ]
    )


def test_both_configs_keep_every_mention(build_argv):
    run_cli(*build_argv, "--drop_columns", "author")
    assert read_records("built", split="train") == TINY_SET
    assert read_records("built", split="test")[0].meta == {}
    assert list(map(get_mentions, read_records("built", split="train", dataset_config_name="tokens"))) == list(
        map(get_mentions, TINY_SET)
    )
    sizes = read_json("built/healthner.json")["sizes"]
    assert sizes["tokens"]["train"] == sizes["default"]["train"] == {"tweets": 12, "mentions": 15}


def test_spans_that_tokens_cannot_express_are_counted():
    write_rows("one.jsonl", {"text": "#lungcancer", "entities": [[5, 11, "Disease"]]})
    run_cli("dataset", "custom", "--source", "one.jsonl", "--output_dir", "built")
    assert read_json("built/healthner.json")["losses"] == {"tokens: spans that start or end inside a token": 1}
    assert get_mentions(read_records("built", split="train")[0]) == [("cancer", "Disease")]


def test_provenance_reaches_the_cards_of_the_dataset_and_its_models(build_argv):
    flags = (
        "--name",
        "My *posts*",
        "--license",
        "CC-BY-4.0",
        "--language",
        "es",
        "--citation",
        write_file("a.bib", CITATION),
    )
    run_cli(*build_argv, *flags, "--label_definitions", "Drug=a medicine | a pill")
    train_model("crf", dataset_name="built", output_dir="model", label_definitions={"Disease": "an illness"})
    for directory in ("built", "model"):
        card = huggingface_hub.RepoCard.load(Path(directory, "README.md"))
        assert (card.data["license"], card.data["language"]) == ("cc-by-4.0", "es")
        for expected in (f"````bibtex\n{CITATION}\n````", r"| Drug | a medicine \| a pill |", r"My \*posts\*"):
            assert expected in card.text
    assert "| Disease | an illness |" in card.text
    assert "--dataset_name DATASET_NAME" in card.text and "built" not in card.text
    assert f"transformers {version('transformers')}" in card.text


def test_invalid_build_writes_nothing(build_argv):
    assert capture_invalid_option(*build_argv, "--label_definitions", "drug=a pill") == "label_definitions"
    capture_cli_error(OutputExistsError, *build_argv[:-1], "corpus/built")
    assert not Path("built").exists() and not Path("corpus/built").exists()


def test_revision_pins_a_dataset(hub):
    for name, records in (("old", TINY_SET[:2]), ("new", TINY_SET)):
        run_cli("dataset", "custom", "--source", save_records(f"{name}.jsonl", records), "--output_dir", name)
    repo = hub.repos["dataset", "me/corpus"] = Repo.from_directory(Path("new"))
    repo.tags["v1"] = Repo.from_directory(Path("old"))
    assert read_records("me/corpus") == TINY_SET
    assert read_records("me/corpus", revision="v1") == read_records("me/corpus@v1") == TINY_SET[:2]
    assert (
        train_model("crf", dataset_name="me/corpus", revision="v1", output_dir="out").settings["training tweets"] == 2
    )
