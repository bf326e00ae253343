"""The functions that `healthner` exports."""

import inspect
import logging
import pickle
import shutil
from datetime import date
from importlib.metadata import version
from pathlib import Path

import pytest
from helpers import TINY_SET, parse_annotated_text, read_json, run_cli, run_python, write_file, write_rows
from servers.llm import MODEL_NAME

import healthner
from healthner import Record, Span, Tagger, errors
from healthner.diagnostics import Diagnostic

FUNCTION_NAMES = [name for name in healthner.__all__ if name.islower()]


def test_import_is_lazy():
    modules = run_python("import sys, healthner; print(*sys.modules)").split()
    assert not {"numpy", "orjson", "regex", "torch", "healthner.formats"} & set(modules)
    assert set(healthner.__all__) <= set(dir(healthner))
    assert not hasattr(healthner, "unknown_name")


def test_version_matches_the_package_metadata(capsys):
    run_cli("--version")
    assert capsys.readouterr().out.strip() == healthner.__version__ == version("healthner")


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_docstring_documents_arguments_result_and_errors(name):
    function = getattr(healthner, name)
    docstring = inspect.getdoc(function)
    assert all(f"\n{section}:\n" in docstring for section in ("Args", "Returns", "Raises"))
    assert all(f"{parameter}: " in docstring for parameter in inspect.signature(function).parameters)


@pytest.mark.slow
def test_no_function_prints(encoders, tiny_file, llm):
    code = f"""
import os, healthner
os.dup2(1, 2)
data = dict(train_file={str(tiny_file)!r})
healthner.generate_instances(**data, llm={MODEL_NAME!r}, base_url={llm.url!r}, num_instances=4, output_dir="eka")
encoder = dict(model_name_or_path={str(encoders["wordpiece"])!r}, max_steps=2, validation_file=data["train_file"])
healthner.train_model(**data, **encoder, augmented_file="eka", output_dir="teacher")
healthner.train_model(**data, **encoder, teacher="teacher", disable_tqdm=True, output_dir="model")
rows = [{{"text": "flu", "date": "2021-03-01"}}, {{"date": "an invalid row"}}]
assert healthner.tag_files("model", rows, "tagged.csv", max_invalid_share=0.5).invalid_row_count == 1
healthner.write_records(healthner.read_records("tagged.csv"), "tagged.conll")
healthner.score_predictions("tagged.csv", "tagged.csv")
healthner.count_mentions("tagged.csv", "counts.csv")
"""
    assert run_python(code) == ""
    assert Path("counts.png").exists()


def test_cli_restores_the_logger():
    logger = logging.getLogger("healthner")
    state = logger.level, list(logger.handlers)
    run_cli("convert", "sample", "sample.jsonl")
    assert (logger.level, logger.handlers) == state


def test_train_model_equals_the_command(crf_model, small_sample):
    result = healthner.train_model("crf", dataset_name=small_sample, output_dir="out")
    assert Path(result.model_directory, "crf.json").read_bytes() == (crf_model / "crf.json").read_bytes()
    assert result.scores["test"].strict.f1 == read_json(crf_model / "scores.json")["test"]["strict"]["f1"]
    assert result.split_roles["test"] == "reported"


def test_keywords_override_the_recipe_and_accept_plain_values(encoders, tiny_file):
    recipe = write_file("recipe.yaml", "learning_rate: 3e-5\nmax_steps: 9\nbf16: true\nlayers: 1\nmin_score: 0.5\n")
    options = {"model_name_or_path": encoders["bpe"], "train_file": tiny_file, "labels": "Drug", "layers": None}
    result = healthner.train_model(
        recipe, **options, max_steps="1", bf16=False, warmup_steps=None, output_dir=Path("out")
    )
    assert [result.settings[key] for key in ("learning_rate", "steps", "precision")] == [3e-5, 1, "fp32"]
    assert read_json("out/config.json")["num_hidden_layers"] == 2
    assert [read_json("out/healthner.json")[key] for key in ("labels", "min_score")] == [["Drug"], 0.5]
    assert result.diagnostics[Diagnostic.FILTERED_LABEL] == 13


@pytest.mark.parametrize(
    ("name", "arguments", "options", "expected_option"),
    [
        ("train_model", ["crf"], {"dataset_name": "sample"}, "output_dir"),
        ("train_model", ["crf"], {"output_dir": "out", "lerning_rate": 1}, "lerning_rate"),
        ("train_model", [], {"output_dir": "out", "system": "svm"}, "system"),
        ("train_model", [], {"output_dir": "out", "shots": 1.5}, "shots"),
        ("train_model", [], {"output_dir": "out", "train_file": TINY_SET}, "train_file"),
        ("train_model", ["student"], {"output_dir": "out", "teacher": None}, "teacher"),
        ("generate_instances", [], {"output_dir": "out", "methd": "swap"}, "methd"),
        ("generate_instances", [], {"output_dir": "out", "descriptions": ["Drug"]}, "descriptions"),
        ("read_records", ["sample"], {"text_colum": "a"}, "text_colum"),
        ("read_records", [{"train": TINY_SET}], {}, "source"),
        ("read_records", ["sample"], {"input_format": "xml"}, "input_format"),
        ("write_records", [TINY_SET, "out"], {"format": "xml"}, "format"),
        ("tag_files", ["model", "sample", "out.jsonl"], {"runtime": "fast"}, "runtime"),
        ("count_mentions", ["sample"], {"by": "year"}, "by"),
        ("count_mentions", ["sample"], {"timezone": "Mars"}, "timezone"),
    ],
)
def test_invalid_option_is_rejected_before_any_output(name, arguments, options, expected_option):
    with pytest.raises(errors.InvalidOptionError) as error_info:
        getattr(healthner, name)(*arguments, **options)
    assert error_info.value.option == expected_option
    assert not list(Path().iterdir())


def test_generate_instances_returns_what_it_saves(tiny_file):
    result = healthner.generate_instances(method="swap", train_file=tiny_file, num_instances=5, output_dir="out")
    assert result.instances == healthner.read_records(result.instances_path)
    assert result.report.accepted_count == len(result.instances) == 5


def test_read_and_write_report_diagnostics():
    records = healthner.read_records(write_rows("a.jsonl", {"id": "9", "text": "flu now", "entities": [[0, 4, "X"]]}))
    assert (records, records.diagnostics) == ([Record("9", "flu now", [Span(0, 3, "X")])], {Diagnostic.TRIMMED_SPAN: 1})
    result = healthner.write_records(iter(records), "a.conll")
    assert (result.record_count, result.span_count, result.diagnostics) == (1, 1, {Diagnostic.DROPPED_ID: 1})
    with pytest.raises(errors.OutputExistsError):
        healthner.write_records(records, "a.conll")


def test_records_in_memory_are_validated_scored_and_counted():
    gold = [parse_annotated_text("[flu](D) and [gout](D)", date=date(2021, 3, 3))]
    predicted = [{"id": "1", "entities": [[0, 3, "D"]]}]
    assert healthner.score_predictions(gold, predicted).strict.recall == 0.5
    assert healthner.count_mentions(gold).rows[1][:7] == (date(2021, 3, 1), "D", "flu", 1, 1, 1.0, "UTC")
    assert not list(Path().iterdir())
    with pytest.raises(errors.InvalidRowError) as error_info:
        healthner.read_records([*gold, Record("2", "flu", [Span(0, 9, "D")])])
    assert error_info.value.line == 2


def test_tag_files_does_not_modify_its_input(crf_model):
    records = [Record("1", "my asthma is back")]
    assert healthner.tag_files(crf_model, records, "out.jsonl").span_count == 1
    assert records[0].entities is None


def test_tagger_survives_pickling(transformer_model, monkeypatch):
    shutil.copytree(transformer_model, "model")
    texts = [record.text for record in TINY_SET]
    taggers = [Tagger.from_pretrained("model", *arguments) for arguments in (("auto",), ("exact",), ("auto", 1))]
    pickles = list(map(pickle.dumps, taggers))
    monkeypatch.chdir("model")
    for tagger, restored in zip(taggers, map(pickle.loads, pickles), strict=True):
        assert (restored.runtime["runtime"], restored(texts)) == (tagger.runtime["runtime"], tagger(texts))
    Path("model.safetensors").touch()
    with pytest.raises(errors.ModelError):
        pickle.loads(pickles[0])


def test_datasets_map_caches_until_the_model_changes(tiny_file):
    import datasets

    datasets.Dataset.from_dict({"text": ["tengo asma", "took hydroxychloroquine"]}).save_to_disk("tweets")

    def map_tweets():
        tagger = Tagger.from_pretrained("model")
        dataset = datasets.load_from_disk("tweets").map(lambda row: {"span_count": len(tagger(row["text"]))})
        path = Path(dataset.cache_files[0]["filename"])
        return list(dataset["span_count"]), path, path.stat().st_mtime_ns

    healthner.train_model("crf", train_file=tiny_file, output_dir="model")
    first = map_tweets()
    assert first[0] == [1, 1]
    assert map_tweets() == first
    healthner.train_model(
        "crf", train_file=tiny_file, labels=["Disease"], output_dir="model", overwrite_output_dir=True
    )
    assert map_tweets()[0] == [1, 0]


@pytest.mark.parametrize(
    "error",
    [
        errors.InvalidRowError("problem", "a.csv", 3),
        errors.InvalidOptionError("problem", "seed"),
        errors.ResumeMismatchError("problem", ["seed"]),
    ],
)
def test_error_survives_pickling(error):
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), str(restored), vars(restored)) == (type(error), str(error), vars(error))
