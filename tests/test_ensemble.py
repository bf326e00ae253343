import random
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest
from helpers import (
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    read_json,
    read_small_sample,
    run_cli,
    run_in_two_processes,
    save_records,
    write_file,
)

from healthner import Record, Span, Tagger, build_ensemble, read_records
from healthner.errors import DataMismatchError, ModelError, ModelNotFoundError, OutputExistsError, ResumeMismatchError
from healthner.models.ensemble.cascade import Stage, run_cascade, select_spans
from healthner.models.ensemble.member import assign_member_names
from healthner.models.ensemble.selection import StageSelector
from healthner.models.ensemble.stacker import Stacker
from healthner.models.loading import locate_model
from healthner.training import pipeline

SAMPLE_TEXTS = [record.text for record in read_records("sample", split="test")]


@pytest.fixture(scope="module")
def data_flags(tmp_path_factory):
    """The sample's validation split is too small to select an exit threshold."""
    directory = tmp_path_factory.mktemp("data")
    records = read_small_sample()
    train_file = save_records(directory / "train.jsonl", records[100:])
    return "--train_file", train_file, "--validation_file", save_records(directory / "validation.jsonl", records[:100])


@pytest.fixture(scope="module")
def members(tmp_path_factory, data_flags):
    directory = tmp_path_factory.mktemp("members")
    run_cli("train", "crf", *data_flags, "--output_dir", directory / "first")
    run_cli("train", "crf:negatives", *data_flags, "--output_dir", directory / "second")
    return directory / "first", directory / "second"


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory, members, data_flags):
    directory = tmp_path_factory.mktemp("ensemble") / "model"
    run_cli("ensemble", *members, *data_flags, "--output_dir", directory, "--max_f1_loss", 0.02)
    return directory


def simulate_member(records, seed, error_rate, is_calibrated=True):
    """Each record has one gold span. A calibrated member is uncertain where it errs."""
    rng, candidates = random.Random(seed), []
    for record in records:
        is_wrong = rng.random() < error_rate
        score = rng.uniform(0.55, 0.8) if is_wrong and is_calibrated else 0.99
        spans = [replace(record.spans[0], score=1 - score if is_wrong else score)]
        candidates.append([*spans, Span(5, 9, "A", score=score if is_wrong else 1 - score)])
    return candidates


def create_selector(cheap_error_rate, is_calibrated=True, record_count=600):
    records = [Record(str(index), "aaaa bbbb", [Span(0, 4, "A")]) for index in range(record_count)]
    cheap = simulate_member(records, 1, cheap_error_rate, is_calibrated)
    return StageSelector(records, {"cheap": cheap, "costly": simulate_member(records, 2, 0.03)}, 0.45)


def test_later_member_runs_only_on_uncertain_texts():
    scores, requests = [0.99, 0.6, 0.02, 0.3], []

    def run_second_member(indices):
        requests.append(indices)
        return [[Span(0, 4, "A", score=0.01), Span(0, 9, "A", score=0.99)] for _ in indices]

    stages = [Stage("first", Stacker([1], 0), 0.1), Stage("second", Stacker([0, 1], 0))]
    output = run_cascade(stages, [lambda ids: [[Span(0, 4, "A", score=scores[i])] for i in ids], run_second_member], 4)
    assert (requests, output.text_counts) == ([[1, 3]], [4, 2])
    selected = [[(span.end, span.score) for span in spans] for spans in select_spans(output.candidates)]
    assert selected == [[(4, 0.99)], [(9, 0.99)], [(4, 0.02)], [(9, 0.99)]]


@pytest.mark.parametrize("max_f1_loss", [0, 0.01, 0.03])
def test_early_exit_saves_work_within_the_stated_loss(max_f1_loss):
    selector = create_selector(0.1)
    stages = selector.select_stages(max_f1_loss)
    full_f1 = selector.compute_f1([replace(stage, exit_threshold=0) for stage in stages])
    assert full_f1 > 0.96
    assert selector.compute_f1(stages) >= full_f1 - max_f1_loss
    assert selector.run_stages(stages).text_counts[1] < 120


def test_member_that_is_certain_of_its_errors_lets_no_text_exit():
    selector = create_selector(0.1, is_calibrated=False)
    assert selector.run_stages(selector.select_stages(0.003)).text_counts[-1] == 600


def test_weak_member_is_left_out(caplog):
    assert [stage.member for stage in create_selector(0.3, is_calibrated=False).select_stages(0.003)] == ["costly"]
    assert "cheap is left out" in caplog.text


def test_small_split_disables_early_exit():
    assert [stage.exit_threshold for stage in create_selector(0.05, record_count=60).select_stages(1)] == [0, 0]


def test_member_names_are_distinct_and_safe():
    specs = ["a/CRF", "b/crf", "me/..", "recipes/xlm-roberta.yaml:large"]
    assert assign_member_names(specs) == ["crf", "crf-2", "member", "xlm-roberta-large"]


def test_exact_runtime_runs_every_member(ensemble):
    model = locate_model(ensemble)
    assert 0 < model.load_predictor("auto").run_stages(SAMPLE_TEXTS).text_counts[1] < len(SAMPLE_TEXTS)
    assert model.load_predictor("exact").run_stages(SAMPLE_TEXTS).text_counts == [len(SAMPLE_TEXTS)] * 2


@pytest.mark.parametrize("runtime", ["auto", "exact"])
def test_spans_are_the_same_alone_in_a_batch_and_from_a_file(ensemble, runtime):
    def get_rows(predictions):
        return [[span.to_dict() for span in spans] for spans in predictions]

    tagger = Tagger.from_pretrained(ensemble, runtime)
    run_cli("tag", ensemble, "sample", "--split", "test", "--runtime", runtime, "--output", "tagged.jsonl")
    expected = get_rows(tagger(SAMPLE_TEXTS))
    assert sum(map(len, expected)) > 20
    assert get_rows(map(tagger, SAMPLE_TEXTS)) == expected
    assert get_rows(record.spans for record in read_records("tagged.jsonl")) == expected
    assert tagger(["", " "]) == [[], []]


def test_saved_scores_are_those_of_the_default_runtime(ensemble):
    predictions = read_records(ensemble / "predictions_validation.jsonl")
    moved = Tagger.from_pretrained(shutil.copytree(ensemble, "moved"))
    assert moved([record.text for record in predictions]) == [record.spans for record in predictions]
    assert "model-written and model-labelled" in Path("moved/README.md").read_text()
    assert moved.runtime["members"] == {"first": "exact", "second": "exact"}
    settings, scores = read_json("moved/healthner.json")["run"]["settings"], read_json("moved/scores.json")
    assert settings["selection F1 with early exit"] == round(scores["validation"]["strict"]["f1"], 4)
    run_cli("compare", "moved/members/first", ensemble, "--output_dir", "comparison", "--resamples", 10)
    assert "| model " in Path("comparison/comparison.md").read_text()


def test_cheaper_member_runs_first(transformer_model, tiny_file):
    result = build_ensemble([transformer_model, "crf"], train_file=tiny_file, output_dir="out")
    tagger = Tagger.from_pretrained(result.model_directory)
    assert list(tagger.runtime["members"].items()) == [("crf", "exact"), ("wordpiece", "int8")]
    assert tagger([record.text for record in TINY_SET]) == [record.spans for record in TINY_SET]


@pytest.mark.slow
def test_ensemble_without_its_weak_crf_contains_no_text(transformer_model, tiny_file):
    run_cli("train", "crf", "--train_file", save_records("two.jsonl", TINY_SET[:2]), "--output_dir", "weak")
    validation_file = save_records("validation.jsonl", [replace(r, text=f"{r.text} ok") for r in TINY_SET[2:]])
    flags = ("--train_file", tiny_file, "--validation_file", validation_file, "--output_dir", "out")
    run_cli("ensemble", "weak", transformer_model, *flags)
    manifest = read_json("out/healthner.json")
    assert (manifest["holds_text"], manifest["run"]["settings"]["members"]) == (False, "wordpiece")
    assert not Path("out/members/weak").exists()


@pytest.mark.parametrize("has_digests", [True, False])
def test_member_that_trained_on_the_selection_split_is_rejected(members, data_flags, has_digests, small_sample):
    run_cli(
        "train", "crf", "--train_file", save_records("all.jsonl", read_records(small_sample)), "--output_dir", "leaky"
    )
    shutil.copytree(members[0], "clean")
    for path in () if has_digests else Path().glob("*/training_digests.txt"):
        path.unlink()
    error = capture_cli_error(DataMismatchError, "ensemble", "clean", "leaky", *data_flags, "--output_dir", "out")
    assert "leaky was trained on" in str(error)
    assert not Path("out").exists()


def test_training_file_is_rejected_as_the_selection_split(members, data_flags):
    flags = ("--train_file", data_flags[1], "--validation_file", data_flags[1], "--output_dir", "out")
    assert "first was trained on" in str(capture_cli_error(DataMismatchError, "ensemble", *members, *flags))


def test_evaluation_with_the_recipe_runs_every_member(ensemble, data_flags):
    flags = ("--model_name_or_path", ensemble, "--do_eval", *data_flags[2:], "--output_dir", "out")
    run_cli("train", "socialdisner-fast", *flags)
    records = read_records("out/predictions_validation.jsonl")
    expected = Tagger.from_pretrained(ensemble, "exact")([record.text for record in records])
    assert [[span.score for span in record.spans] for record in records] == [[s.score for s in row] for row in expected]


def test_continued_training_inherits_the_training_digests(transformer_model):
    flags = ("--train_file", save_records("two.jsonl", TINY_SET[:2]), "--max_steps", 1, "--output_dir", "out")
    run_cli("train", "--model_name_or_path", transformer_model, *flags)
    inherited = set((transformer_model / "training_digests.txt").read_text().split())
    assert len(inherited) >= len(TINY_SET)
    assert inherited <= set(Path("out/training_digests.txt").read_text().split())


def test_invalid_members_and_options_are_rejected(members, data_flags, transformer_model, ensemble):
    flags = (*data_flags, "--output_dir", "out")
    assert capture_invalid_option("ensemble", members[0], *flags) == "members"
    assert capture_invalid_option("ensemble", members[0], f"{members[0]}/.", *flags) == "members"
    assert capture_invalid_option("ensemble", members[0], "socialdisner-fast", *flags) == "members"
    assert capture_invalid_option("ensemble", *members, *flags, "--max_f1_loss", 2) == "max_f1_loss"
    assert capture_invalid_option("train", "crf", *flags, "--max_f1_loss", 0.1) == "max_f1_loss"
    for name in ("layers", "max_steps", "unlabelled_file"):
        argv = ("train", "--system", "ensemble", "--members", "crf", members[0], *flags, f"--{name}", 1)
        assert capture_invalid_option(*argv) == name
    capture_cli_error(ModelNotFoundError, "ensemble", members[0], "missing", *flags)
    assert "labels" in str(capture_cli_error(DataMismatchError, "ensemble", members[0], transformer_model, *flags))
    assert not Path("out").exists()
    own_members = (ensemble / "members").iterdir()
    overwrite_flags = (*data_flags, "--output_dir", ensemble, "--overwrite_output_dir")
    assert "also an input" in str(capture_cli_error(OutputExistsError, "ensemble", *own_members, *overwrite_flags))


def test_stage_outside_the_model_is_rejected(ensemble):
    stages_path = shutil.copytree(ensemble, Path("model")) / "ensemble.json"
    write_file(stages_path, stages_path.read_text().replace('"first"', '"../.."'))
    capture_cli_error(ModelError, "tag", "model", "sample")


@pytest.mark.slow
def test_recipe_resumes_member_by_member(encoders, tiny_file, monkeypatch, capsys):
    argv = ("train", "socialdisner-fast", "--model_name_or_path", encoders["wordpiece"], "--train_file", tiny_file)
    argv += ("--max_steps", 3, "--output_dir")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(pipeline, "build_arguments", Mock(side_effect=KeyboardInterrupt))
        run_cli(*argv, "resumed")
    assert not Path("resumed/healthner.json").exists()
    capture_cli_error(ResumeMismatchError, *argv, "resumed", "--seed", 1)
    capture_cli_error(ResumeMismatchError, "train", "crf", "--train_file", tiny_file, "--output_dir", "resumed")
    run_cli(*argv, "resumed")
    assert "crf-negatives is already trained" in capsys.readouterr().err
    run_cli(*argv, "uninterrupted")
    assert not Path("resumed/checkpoints").exists()
    for path in ("ensemble.json", "members/minilm/model.safetensors", "members/crf-negatives/crf.json"):
        assert Path("resumed", path).read_bytes() == Path("uninterrupted", path).read_bytes()
    run_cli("train", "crf", "--train_file", tiny_file, "--output_dir", "resumed", "--overwrite_output_dir")
    assert not Path("resumed/members/crf-negatives").exists()


@pytest.mark.slow
def test_recipe_trains_in_two_processes(encoders, tiny_file):
    flags = ("--model_name_or_path", encoders["wordpiece"], "--max_steps", 3)
    run_in_two_processes("train", "socialdisner-best:large", *flags, "--train_file", tiny_file, "--output_dir", "out")
    names = list(Tagger.from_pretrained("out", "exact").runtime["members"])
    assert names == ["crf-negatives", "xlm-roberta", "xlm-roberta-large"]
