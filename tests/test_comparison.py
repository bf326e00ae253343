import csv
import shutil
from pathlib import Path

import pytest
from helpers import capture_cli_error, parse_annotated_text, read_json, run_cli, save_records, write_file

from healthner import Record, Span
from healthner.errors import DataMismatchError, OutputExistsError, TrainingError


@pytest.mark.slow
def test_compare_trains_each_seed_once_and_writes_three_formats(crf_model, small_sample):
    recipe = write_file("few_shots.yaml", "extends: crf\nshots: 3\n")
    argv = ("compare", f"full={crf_model}", recipe, "--output_dir", "out", "--dataset_name", small_sample)
    run_cli(*argv, "--seeds", 1)
    modification_time = Path("out/few_shots/seed-1/crf.json").stat().st_mtime_ns
    run_cli(*argv, "--seeds", 1, 2)
    assert Path("out/few_shots/seed-1/crf.json").stat().st_mtime_ns == modification_time
    first, second, full = (
        read_json(f"{directory}/scores.json")["test"]["strict"]["f1"]
        for directory in ("out/few_shots/seed-1", "out/few_shots/seed-2", crf_model)
    )
    assert f"{(first + second) / 2:.4f} ± {abs(first - second) / 2**0.5:.4f}" in Path("out/comparison.md").read_text()
    assert r"few\_shots" in Path("out/comparison.tex").read_text()
    with Path("out/comparison.csv").open() as file:
        values = {row["measure"]: row["value"] for row in csv.DictReader(file) if "against full" in row["table"]}
    assert float(values["difference"]) == round((first + second) / 2 - full, 4)
    assert float(values["to"]) < 0 and float(values["p"]) < 0.001
    capture_cli_error(OutputExistsError, *argv, "--labels", "Drug")


@pytest.mark.slow
def test_compare_passes_a_model_option_only_to_the_systems_that_have_it(encoders, tiny_file):
    flags = ("--train_file", tiny_file, "--test_file", tiny_file, "--seeds", 1, "--max_steps", 1)
    flags += ("--model_name_or_path", encoders["bpe"], "--layers=1")
    run_cli("compare", "crf", "roberta-large", *flags, "--output_dir", "out")
    assert read_json("out/roberta-large/seed-1/config.json")["num_hidden_layers"] == 1
    assert Path("out/crf/seed-1/crf.json").exists()
    capture_cli_error(TrainingError, "compare", "crf", *flags, "--output_dir", "crf-only")


def test_compare_rejects_runs_on_different_tweets(crf_model):
    predictions = Path(shutil.copytree(crf_model, "other"), "predictions_test.jsonl")
    predictions.write_text(predictions.read_text().partition("\n")[2])
    capture_cli_error(DataMismatchError, "compare", crf_model, "other", "--output_dir", "out")


@pytest.mark.slow
def test_report_classifies_errors_and_escapes_html(page):
    gold = parse_annotated_text(
        "<script>document.title='run'</script> #[Flu](D) [back pain](D) [zinc](M) [TB](D)😷 gout"
    )
    flu, pain, zinc, _ = gold.spans
    gout = Span(len(gold.text) - 4, len(gold.text), "D", score=0.99)
    spans = [flu, Span(pain.start + 5, pain.end, "D"), Span(zinc.start, zinc.end, "D"), gout]
    files = save_records("gold.jsonl", [gold]), save_records("a.jsonl", [Record("1", gold.text, spans)])
    train_file = save_records("train.jsonl", [parse_annotated_text("[flu](D)")])
    run_cli("report", *files, "gold.jsonl", "--train_file", train_file)
    page.goto(Path("report.html").absolute().as_uri())

    def read_table(table_id):
        return [row.split("\t") for row in page.locator(f"#{table_id} tr").all_inner_texts()[1:]]

    assert read_table("kinds") == [[kind, "1", "0"] for kind in ("missed", "spurious", "boundary", "label")]
    assert read_table("recall")[2:] == [
        ["in a hashtag", "1", "1.000", "1.000"],
        ["acronyms", "1", "0.000", "1.000"],
        ["beside an emoji", "1", "0.000", "1.000"],
        ["unseen in training", "3", "0.000", "1.000"],
    ]
    assert page.locator("#review + div bdi").all_inner_texts() == [gold.text]
    assert page.locator("#review + div .predicted").all_inner_texts() == ["gout"]
    assert page.locator("script").count() == 0
