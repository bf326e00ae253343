import os

import pytest
from helpers import TINY_SET, capture_cli_error, run_cli, run_python, save_records, write_file

from healthner.cli.main import COMMANDS
from healthner.errors import InvalidOptionError, ModelNotFoundError, SourceNotFoundError


@pytest.mark.parametrize(
    ("argv", "error_class", "expected_text"),
    [
        (["tag", "tweets.txt", "MODEL"], ModelNotFoundError, "tweets.txt is a file"),
        (["tag", "./dmeo", "tweets.txt"], ModelNotFoundError, "./dmeo"),
        (["tag", "MODEL", "I have flu"], SourceNotFoundError, "pass -"),
        (["train", "--output_dir", "out"], InvalidOptionError, "--dataset_name"),
    ],
)
def test_common_mistake_is_explained(crf_model, argv, error_class, expected_text):
    write_file("tweets.txt", "flu again\n")
    error = capture_cli_error(error_class, *(crf_model if argument == "MODEL" else argument for argument in argv))
    assert expected_text in str(error)


@pytest.mark.parametrize(
    "argv",
    [
        ["train"],
        ["train", "--output_dir", "out", "--seed", "one"],
        ["convert", "sample", "a.jsonl", "--format", "xml"],
        ["convert", "sample", "a.jsonl", "--overwrite", "maybe"],
        ["convert", "sample", "a.jsonl", "--rename_labels", "Drug"],
    ],
)
def test_usage_error_exits_with_status_2(argv):
    with pytest.raises(SystemExit) as exit_info:
        run_cli(*argv)
    assert exit_info.value.code == 2


def test_unknown_command_lists_the_commands():
    with pytest.raises(SystemExit, match="(?s)'dataset other'.*dataset mets_cov"):
        run_cli("dataset", "other")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as exit_info:
        run_cli(*command.split(), "--help")
    assert exit_info.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: healthner {command}")


def test_help_groups_the_flags(capsys):
    with pytest.raises(SystemExit):
        run_cli("train", "--help")
    groups = {group.splitlines()[0]: group for group in capsys.readouterr().out.split("\n\n")}
    assert "--output_dir" in groups["options:"]
    assert "--train_file" in groups["training data:"]
    assert "--text_column" in groups["reading files:"]


@pytest.mark.parametrize(
    "argv",
    [["--help"], ["score", "gold.jsonl", "gold.jsonl"], ["convert", "gold.jsonl", "a.csv"]],
    ids=lambda argv: argv[0],
)
def test_command_imports_no_model_library(argv):
    save_records("gold.jsonl", TINY_SET)
    modules = run_python(f"import sys; from healthner.cli.main import main; main({argv}); print(*sys.modules)").split()
    assert not {"torch", "transformers", "datasets", "evaluate", "scipy"} & set(modules)
    assert ("numpy" in modules) == (argv[0] == "score")


@pytest.mark.parametrize(
    ("environment", "expected_spin_count"),
    [({}, "1000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, None)],
)
def test_openmp_spin_count_is_set_unless_configured(monkeypatch, environment, expected_spin_count):
    inherited = {name: value for name, value in os.environ.items() if name not in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")}
    monkeypatch.setattr(os, "environ", inherited | environment)
    run_cli("convert", "sample", "sample.jsonl")
    assert os.environ.get("GOMP_SPINCOUNT") == expected_spin_count
