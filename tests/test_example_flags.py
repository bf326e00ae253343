"""The command lines of the token-classification example in `transformers`."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import (
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    get_mentions,
    read_json,
    run_cli,
    save_records,
    write_file,
    write_rows,
)
from servers.hub import TOKEN, Repo

from healthner import read_records, train_model
from healthner.errors import ResumeMismatchError
from healthner.training.run_directory import RunDirectory

TOKENS, TAGS = ["took", "aspirin", "for", "back", "pain"], ["O", "B-Drug", "O", "B-Disease", "I-Disease"]


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ({"sentence_words": TOKENS, "gold": TAGS}, {}),
        ({"id": 1, "text": TOKENS, "tags": TAGS}, {}),
        (
            {"tokens": ["x"] * 5, "pieces": TOKENS, "a": TAGS, "b": ["O"] * 5},
            {"text_column": "pieces", "label_column_name": "a"},
        ),
    ],
)
def test_token_column_may_have_any_name(row, options):
    (record,) = read_records(write_rows("data.json", row), **options)
    assert get_mentions(record) == [("aspirin", "Drug"), ("back pain", "Disease")]


def test_text_that_resembles_a_list_stays_text():
    assert [record.text for record in read_records(write_rows("data.jsonl", {"text": '["flu"]'}))] == ['["flu"]']


@pytest.mark.slow
def test_flags_have_their_meanings(hub, encoders, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    hub.repos["model", "other/encoder"] = Repo(True, tags={"v1": Repo.from_directory(encoders["wordpiece"])})
    for split in ("train", "dev", "test"):
        write_rows(f"{split}.json", *[{"pieces": TOKENS, "ner_tags": ["O"] * 5, "chunk_tags": TAGS}] * 9)
    run_cli(
        *"""train --model_name_or_path other/encoder --model_revision v1 --cache_dir downloads --output_dir out
        --train_file train.json --validation_file dev.json --test_file test.json --do_train --do_eval --do_predict
        --text_column_name pieces --task_name chunk --max-seq-length 32 --max_train_samples 5 --max_eval_samples 3
        --max_predict_samples 2 --overwrite_cache --label_all_tokens --return_entity_level_metrics True
        --ignore_mismatched_sizes --learning_rate 3e-3 --max_steps 40 --negative_share 0 --token""".split(),
        TOKEN,
    )
    manifest, results = read_json("out/healthner.json"), read_json("out/all_results.json")
    assert (manifest["max_length"], manifest["run"]["settings"]["training tweets"]) == (32, 5)
    assert (
        results["eval_samples"],
        results["predict_samples"],
        results["eval_f1"],
        results["predict_Drug_number"],
    ) == (3, 2, 1, 2)
    assert Path("out/predictions.txt").read_text() == (" ".join(TAGS) + "\n") * 2
    assert list(Path("downloads").glob("models--other--encoder/snapshots/*/model.safetensors"))
    card = Path("out/README.md").read_text()
    assert "base_model: other/encoder\n" in card and "--model_name_or_path other/encoder@v1" in card
    assert not [file for file in Path("out").glob("*.*") if TOKEN.encode() in file.read_bytes()]


def test_json_file_of_arguments_with_another_config_and_tokenizer(encoders, tiny_file):
    weights = shutil.copytree(encoders["bpe"], "weights", ignore=shutil.ignore_patterns("tokenizer*"))
    write_file("config/config.json", json.dumps(read_json("weights/config.json") | {"hidden_act": "relu"}))
    arguments = {"model_name_or_path": weights, "config_name": "config", "tokenizer_name": str(encoders["bpe"])}
    arguments |= {
        "train_file": str(tiny_file),
        "output_dir": "out",
        "do_train": True,
        "max_steps": 1,
        "max_seq_length": 24,
    }
    run_cli("train", write_file("arguments.json", json.dumps(arguments)))
    assert (read_json("out/config.json")["hidden_act"], read_json("out/healthner.json")["max_length"]) == ("relu", 24)
    assert (
        read_json("out/tokenizer.json")["model"]["vocab"]
        == read_json(encoders["bpe"] / "tokenizer.json")["model"]["vocab"]
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["--pad_to_max_length"],
        ["--preprocessing_num_workers", "4"],
        ["--trust_remote_code"],
        ["--model_revision", "v1"],
        ["--revision", "v1"],
        ["--max_train_samples", "0"],
        ["--max_seq_length", "32", "--max_length", "64"],
        ["--resume_from_checkpoint", "missing"],
        ["--do_predict", "--do_train"],
    ],
    ids=lambda flags: flags[0],
)
def test_flag_without_a_meaning_is_refused(encoders, tiny_file, flags):
    argv = ("train", "--model_name_or_path", encoders["bpe"], "--train_file", tiny_file, "--output_dir", "out")
    assert capture_invalid_option(*argv, *flags) == flags[0][2:]


@pytest.mark.slow
def test_named_checkpoint_gives_the_weights_of_an_uninterrupted_run(encoders, tiny_file, monkeypatch):
    options = {
        "model_name_or_path": encoders["bpe"],
        "train_file": tiny_file,
        "max_steps": 6,
        "save_steps": 2,
        "save_total_limit": 3,
    }
    with monkeypatch.context() as patch:
        patch.setattr(RunDirectory, "install_files", lambda _, directory: shutil.copytree(directory, "expected"))
        train_model(**options, output_dir="first")
    options["resume_from_checkpoint"] = "first/checkpoints/checkpoint-2"
    write_file("first/checkpoints/checkpoint-4/model.safetensors", "the last checkpoints are not read")
    train_model(**options, output_dir="second")
    assert Path("second/model.safetensors").read_bytes() == Path("expected/model.safetensors").read_bytes()
    assert train_model(**options | {"max_steps": 3}, output_dir="third").settings["steps"] == 3
    other_data = save_records("other.jsonl", TINY_SET[:5])
    flags = [f"--{name}={value}" for name, value in (options | {"train_file": other_data}).items()]
    assert capture_cli_error(ResumeMismatchError, "train", *flags, "--output_dir", "fourth").changed_keys == ["data"]
