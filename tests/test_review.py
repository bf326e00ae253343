"""The validation loop: `sample`, the intervals and post-level scores of `score`, and continued training."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    TINY_SET,
    capture_cli_error,
    capture_invalid_option,
    parse_annotated_text,
    parse_annotated_texts,
    read_json,
    run_cli,
    save_records,
    write_file,
)
from safetensors.numpy import load_file
from scipy.stats import binomtest, bootstrap

from healthner import Record, Span, Tagger, read_records, sample_records, score_predictions, train_model
from healthner.diagnostics import Diagnostic
from healthner.errors import DataMismatchError, OutputExistsError
from healthner.scoring.confusion import ErrorType, count_error_types, count_label_pairs
from healthner.scoring.error_analysis import iter_mistakes
from healthner.scoring.metrics import AlignedPrediction


def create_prediction(tweet_id, mention, score):
    return Record(str(tweet_id), f"{mention} 😷 {tweet_id}", [Span(0, len(mention), "D", mention, score)] * bool(score))


TAGGED = [create_prediction(index, "flu", 0.9 * (index % 2)) for index in range(400)]


def draw_ids(records, **options):
    return [record.id for record in sample_records(records, **options).records]


def test_random_sample_is_uniform_and_reproducible():
    ids = draw_ids(TAGGED, size=100)
    assert draw_ids(TAGGED[::-1] + TAGGED[:50], size=150)[:100] == ids != draw_ids(TAGGED, size=100, seed=1)
    assert len(set(ids)) == 100
    assert 35 < sum(int(tweet_id) % 2 for tweet_id in ids) < 65
    assert 35 < sum(int(tweet_id) < 200 for tweet_id in ids) < 65


def test_uncertain_sample_has_low_scores_distinct_texts_and_varied_terms():
    uncertain = [create_prediction(f"u{i}", *item) for i, item in enumerate([("a", 0.41), ("a", 0.42), ("b", 0.5)])]
    records = [*TAGGED, *uncertain, replace(uncertain[2], id="copy")]
    assert draw_ids(records, size=2, strategy="uncertainty") == ["u0", "u2"]
    assert "copy" not in draw_ids(records, size=400, strategy="uncertainty")
    assert draw_ids(records, size=2, strategy="uncertainty", exclude=uncertain[:1]) == ["u1", "u2"]


def test_sample_is_reviewed_and_scored(capsys):
    tagged = save_records("tagged.jsonl", TAGGED)
    run_cli("sample", tagged, "--size", 20, "--output", "review.json")
    tasks = read_json("review.json")
    assert len(tasks) == 20 and all(task.keys() == {"data", "predictions"} for task in tasks)
    positive_count = sum(bool(task["predictions"][0]["result"]) for task in tasks)
    for task in tasks:
        task["annotations"] = json.loads(json.dumps(task["predictions"]))
    next(task for task in tasks if task["predictions"][0]["result"])["annotations"][0]["result"] = []
    run_cli("score", write_file("reviewed.json", json.dumps(tasks)), "review.json", "--json")
    post_level = json.loads(capsys.readouterr().out)["post_level"]
    assert (post_level["sensitivity"], post_level["ppv"]) == (1, (positive_count - 1) / positive_count)

    run_cli("sample", tagged, "--size", 1000, "--output", "rest.jsonl", "--exclude", "review.json")
    assert "only 380 tweets" in capsys.readouterr().err
    assert {"text", "label"} <= json.loads(Path("rest.jsonl").read_text().splitlines()[0]).keys()
    assert all(record.spans == TAGGED[int(record.id)].spans for record in read_records("rest.jsonl"))


def test_invalid_sample_options_are_rejected(tiny_file):
    argv = ("sample", tiny_file, "--output", "out.json", "--size")
    assert capture_invalid_option(*argv, 0) == "size"
    assert capture_invalid_option(*argv, 5, "--strategy", "uncertainty") == "strategy"
    capture_cli_error(OutputExistsError, *argv, 5, "--overwrite", "--exclude", save_records("out.json", TINY_SET))


def test_post_level_scores_ignore_offsets(capsys):
    gold = parse_annotated_texts(["[bad flu](D)", "[flu](D) [pill](R)", "[flu](D)", "fine", "fine day"])
    predicted = parse_annotated_texts(["bad [flu](D)", "[flu](R) pill", "flu", "[fine](X)", "fine day"])
    scores = score_predictions(gold, predicted).post_level
    assert (scores.true_positives, scores.false_positives, scores.false_negatives) == (2, 1, 1)
    by_label = {label: (item.sensitivity, item.ppv) for label, item in scores.by_label.items()}
    assert by_label == {"D": (1 / 3, 1), "R": (1, 1), "X": (None, 0)}
    expected = binomtest(1, 3).proportion_ci(method="wilson")
    assert tuple(vars(scores.by_label["D"].sensitivity_interval).values()) == pytest.approx(expected)
    run_cli("score", save_records("gold.jsonl", gold), save_records("predicted.jsonl", predicted))
    assert "0.333 (0.061-0.792)" in capsys.readouterr().out


def test_intervals_agree_with_scipy():
    rng = random.Random(0)
    counts = np.array([[rng.randrange(4), rng.randrange(2), rng.randrange(3)] for _ in range(150)])
    gold = parse_annotated_texts("[a](D) " * tp + "b " * fp + "[c](D) " * fn + "." for tp, fp, fn in counts)
    predicted = parse_annotated_texts("[a](D) " * tp + "[b](D) " * fp + "c " * fn + "." for tp, fp, fn in counts)
    intervals = score_predictions(gold, predicted).intervals

    def compute_f1(tp, fp, fn, axis):
        return 2 * tp.sum(axis) / (2 * tp + fp + fn).sum(axis)

    expected = bootstrap(tuple(counts.T), compute_f1, paired=True, method="percentile", rng=0).confidence_interval
    assert (intervals.strict.f1.low, intervals.strict.f1.high) == pytest.approx(expected, abs=0.006)
    assert intervals.by_label["D"].strict == intervals.strict
    assert intervals.strict.recall.high < intervals.strict.precision.low


def test_confusion_matrix_and_frequent_errors():
    gold = parse_annotated_text("[Flu](D) [flu](D) [bad cough](S) [rash](S) [pill](R) fine")
    predicted = parse_annotated_text("[Flu](S) [flu](S) bad [cough](S) rash [pill](R) [fine](R)")
    item = AlignedPrediction(gold, predicted.spans)
    assert count_label_pairs([item]) == {("D", "S"): 2, ("S", "S"): 1, ("S", ""): 1, ("R", "R"): 1, ("", "R"): 1}
    assert count_error_types(item, list(iter_mistakes(item))) == {
        ErrorType("label", "flu", "D", "flu", "S"): 2,
        ErrorType("boundary", "bad cough", "S", "cough", "S"): 1,
        ErrorType("missed", "rash", "S", "", ""): 1,
        ErrorType("spurious", "", "", "fine", "R"): 1,
    }
    run_cli("report", save_records("gold.jsonl", [gold]), save_records("predicted.jsonl", [predicted]))
    report = Path("report.html").read_text()
    assert '<tr><td>D</td><td class="right">0</td><td>0</td><td>2</td><td>0</td></tr>' in report
    assert "<bdi>flu</bdi> <small>S</small></td><td>2</td>" in report


NEW_TWEETS = parse_annotated_texts(["tengo asma, [ok](Symptom)", "took [hydroxychloroquine](Drug)"])


@pytest.mark.slow
def test_continued_training_keeps_the_labels_and_the_classifier(transformer_model):
    new_file = save_records("new.jsonl", [*NEW_TWEETS, parse_annotated_text(TINY_SET[0].text, "3")])
    data = {"train_file": new_file, "validation_file": new_file, "model_name_or_path": transformer_model}
    result = train_model(**data, max_steps=1, learning_rate=1e-9, output_dir="out")
    parent, child = (Tagger.from_pretrained(model, "exact") for model in (transformer_model, "out"))
    texts = [record.text for record in TINY_SET]
    assert child.labels == ["Disease", "Drug", "Symptom"]
    assert child(texts) == parent(texts) and any(parent(texts))
    assert result.settings["replayed"] == 400 and result.diagnostics[Diagnostic.COMPLETED_SPAN] >= 1
    assert list(result.scores["validation"].by_label) == ["Drug", "Symptom"]

    train_model(**data, max_steps=1, reset_classifier=True, output_dir="reset")
    assert read_json("reset/healthner.json")["labels"] == ["Drug", "Symptom"]
    with pytest.raises(DataMismatchError, match="two spellings"):
        train_model(**data, rename_labels={"Drug": "DRUG"}, output_dir="misspelt")


@pytest.mark.slow
def test_weights_are_averaged_if_a_label_is_unannotated(transformer_model):
    def measure_step(records, output_directory):
        """Adam's first step moves a weight by the learning rate."""
        data = {"train_file": save_records("new.jsonl", records), "model_name_or_path": transformer_model}
        train_model(**data, max_steps=1, warmup_steps=0, learning_rate=0.01, output_dir=output_directory)
        before, after = (load_file(Path(model, "model.safetensors")) for model in (transformer_model, output_directory))
        return np.abs(after["classifier.weight"] - before["classifier.weight"]).max()

    assert measure_step(TINY_SET, "all") == pytest.approx(0.01, rel=0.05)
    assert measure_step(TINY_SET[:1], "one") == pytest.approx(0.005, rel=0.05)
