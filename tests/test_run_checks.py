"""A flag, a split or a generation run is accepted only where it applies."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    read_json,
    run_cli,
    save_records,
    write_file,
)

from healthner import Record, Span, Tagger, generate_instances, read_records, train_model
from healthner.errors import DataMismatchError, ModelError, OutputExistsError, RecipeError, SourceNotFoundError
from healthner.training import pipeline


@pytest.mark.parametrize("name", ["test.jsonl", "dev.jsonl"])
def test_held_out_split_is_not_trained_on(name):
    save_records(f"data/{name}", TINY_SET)
    capture_cli_error(SourceNotFoundError, "train", "crf", "--dataset_name", "data", "--output_dir", "out")
    assert train_model("crf", train_file="data", output_dir="out").split_roles == {"train": "learned"}


@pytest.mark.parametrize("flags", [["--do_train", "false"], ["--do_eval", "false", "--do_train", "false"]])
def test_evaluation_alone_trains_nothing(crf_model, flags):
    argv = ("train", "--dataset_name", "sample", *flags, "--model_name_or_path", crf_model, "--output_dir")
    run_cli(*argv, "out")
    assert read_json("out/scores.json") == {"test": read_json(crf_model / "scores.json")["test"]}
    assert {file.name for file in Path("out").iterdir()} == {"healthner.json", "scores.json", "predictions_test.jsonl"}
    capture_cli_error(OutputExistsError, *argv, "out")
    run_cli(*argv, "out", "--overwrite_output_dir")
    capture_cli_error(OutputExistsError, *argv, shutil.copytree(crf_model, "other"), "--overwrite_output_dir")


def test_evaluating_an_untrained_encoder_suggests_do_train(encoders):
    argv = ("--model_name_or_path", encoders["bpe"], "--dataset_name", "sample", "--output_dir", "out")
    assert "add --do_train" in str(capture_cli_error(ModelError, "train", *argv, "--do_eval"))


def test_do_flags_leave_out_their_splits(small_sample):
    def list_splits(name, **flags):
        return list(train_model("crf", dataset_name=small_sample, output_dir=name, do_train=True, **flags).scores)

    assert (list_splits("a", do_eval=False), list_splits("b", do_predict=False)) == (["test"], ["development"])
    assert (list_splits("c", do_predict=True), list_splits("d", do_eval=True)) == (["test"], ["development"])
    assert list_splits("e") == ["train"]


def test_instances_never_come_from_outside_the_shots():
    data = {"dataset_name": "sample", "shots": 5}
    generate_instances(method="swap", **data, seed=1, num_instances=30, output_dir="swap")
    for seed in (1, 2):
        train_model("crf", **data, seed=seed, augmented_file="swap", augmented_mode="plain", output_dir=f"seed-{seed}")
    assert read_json("seed-1/crf.json") == read_json("seed-2/crf.json")
    copy = shutil.copy("swap/instances.jsonl", "copy.jsonl")
    for options in ({"shots_seed": 2}, {"shots": 2}, {"augmented_file": copy, "seed": 2}):
        with pytest.raises(DataMismatchError, match="not in this --shots sample"):
            train_model("crf", **data | {"augmented_file": "swap"} | options, output_dir="out")


@pytest.mark.slow
def test_scores_after_bf16_training_are_those_of_the_saved_model(encoders):
    options = {"model_name_or_path": encoders["bpe"], "max_steps": 10, "learning_rate": 1e-4, "min_score": 0}
    train_model(**options, train_file=save_records("a.jsonl", TINY_SET), bf16=True, warmup_steps=9, output_dir="out")
    records = read_records("out/predictions_train.jsonl")
    expected = Tagger.from_pretrained("out", "exact")([record.text for record in records])
    scores = [span.score for spans in expected for span in spans]
    assert scores and [span.score for record in records for span in record.spans] == pytest.approx(scores, abs=1.01e-4)


@pytest.mark.slow
def test_run_whose_teacher_was_retrained_does_not_resume(transformer_model, tiny_file, monkeypatch):
    argv = ("train", "--teacher", shutil.copytree(transformer_model, "teacher"), "--train_file", tiny_file)
    argv += ("--max_steps", 2, "--output_dir", "out")

    def interrupt_run(*arguments):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "evaluate_and_save", interrupt_run)
        capture_cli_error(OSError, *argv)
    run_cli("train", "crf", "--train_file", tiny_file, "--output_dir", "teacher", "--overwrite_output_dir")
    error = capture_cli_error(OutputExistsError, *argv, "--model_name_or_path", transformer_model)
    assert "teacher or embedding files" in error.changed_keys


@pytest.mark.parametrize(
    ("argv", "expected_option"),
    [
        (["tag", "MODEL", "FILE", "--min_score", 60], "min_score"),
        (["tag", "MODEL", "FILE", "--min_score", "nan"], "min_score"),
        (["tag", "MODEL", "FILE", "--split", "test"], "split"),
        (["score", "FILE", "FILE", "--split", "test"], "split"),
        (["convert", "FILE", "a.csv", "--dataset_config_name", "other"], "dataset_config_name"),
        (["convert", "FILE", "a.parquet.gz"], "output"),
        (["train", "crf", "--train_file", "FILE", "--output_dir", "out", "--layers", 99], "layers"),
        (["train", "crf", "--train_file", "FILE", "--output_dir", "out", "--min_score", 60], "min_score"),
        (["train", "--train_file", "FILE", "--output_dir", "out", "--dropout", 10], "dropout"),
    ],
)
def test_option_that_cannot_apply_is_rejected(crf_model, tiny_file, argv, expected_option):
    argv = [{"MODEL": crf_model, "FILE": tiny_file}.get(argument, argument) for argument in argv]
    assert capture_invalid_option(*argv) == expected_option


@pytest.mark.parametrize("spelling", ["DISEASE", "Disease.", "Ｄisease"])
@pytest.mark.parametrize(
    "command",
    ["counts a.jsonl --output a.csv", "score a.jsonl a.jsonl", "train crf --train_file a.jsonl --output_dir out"],
)
def test_two_spellings_of_a_label_are_rejected(command, spelling):
    spans = [Span(0, 3, "Disease"), Span(4, 7, spelling)]
    save_records("a.jsonl", [Record("1", "flu tos", spans, {"date": "2021-01-01"})])
    assert "--rename_labels" in str(capture_cli_error(DataMismatchError, *command.split()))
    run_cli(*command.split(), "--rename_labels", f"{spelling}=Disease")


def test_option_that_needs_another_causes_a_warning(tiny_file, capsys):
    run_cli("train", "crf", "--train_file", tiny_file, "--output_dir", "out", "--hub_model_id", "me/tagger")
    assert "--hub_model_id has no effect without --push_to_hub" in capsys.readouterr().err


def test_missing_logging_package_is_named(encoders, tiny_file, monkeypatch):
    monkeypatch.setattr("transformers.integrations.integration_utils.is_tensorboard_available", lambda: False)
    with pytest.raises(ValueError, match="(?s)tensorboard.*--report_to"):
        train_model(model_name_or_path=encoders["bpe"], train_file=tiny_file, output_dir="out", report_to="tensorboard")


def test_tagger_rejects_a_table(crf_model):
    tagger, frame = Tagger.from_pretrained(crf_model), pd.DataFrame({"text": ["flu", "sun"]})
    for table in (frame, frame.to_dict("list")):
        with pytest.raises(TypeError, match="one column"):
            tagger(table)
    assert tagger(frame["text"]) == tagger(["flu", "sun"])


@pytest.mark.parametrize("parent", ["a.yaml", "b.yaml"])
def test_recipe_that_extends_itself_is_rejected(parent):
    write_file("b.yaml", "extends: a.yaml")
    error = capture_cli_error(RecipeError, "train", write_file("a.yaml", f"extends: {parent}"), "--output_dir", "out")
    assert "a.yaml extends itself" in str(error)


def test_label_is_escaped_in_markdown():
    file = save_records("a.jsonl", [Record("1", "flu tos", [Span(0, 3, "a|<b>"), Span(4, 7, "treat_drug")])])
    train_model("crf", train_file=file, test_file=file, output_dir="out")
    run_cli("compare", "out", "--output_dir", "comparison")
    for page in (Path("out/README.md").read_text(), Path("comparison/comparison.md").read_text()):
        assert "| a\\|&lt;b&gt; " in page and "| treat_drug " in page and "<b>" not in page.partition("\n# ")[2]
