"""An output destroys no input and no file of the user's."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TINY_SET, capture_cli_error, parse_annotated_text, run_cli, save_records, write_file

from healthner import read_records
from healthner.errors import OutputExistsError, OutputLockedError
from healthner.storage.outputs import LOCK_FILE, lock_output


def get_mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize(
    "argv",
    [
        ["tag", "MODEL", "data/a.csv", "--output", "data/a.csv"],
        ["tag", "MODEL", "data/a.csv", "--output", "link.csv"],
        ["tag", "MODEL", "data", "--output", "data/tagged.jsonl"],
        ["convert", "data/a.csv", "./data/../data/a.csv"],
        ["convert", "data", "data/brat", "--format", "brat"],
        ["counts", "data/a.csv", "--output", "data/a.csv"],
        ["report", "data/a.csv", "data/a.csv", "--output", "data/a.csv"],
    ],
)
def test_output_that_is_an_input_is_rejected(crf_model, argv):
    content = save_records("data/a.csv", [parse_annotated_text("[flu](X)", date="2021-01-01")]).read_bytes()
    Path("link.csv").symlink_to("data/a.csv")
    argv = [crf_model if argument == "MODEL" else argument for argument in argv]
    assert "input" in str(capture_cli_error(OutputExistsError, *argv, "--overwrite"))
    assert [file.read_bytes() for file in Path("data").iterdir()] == [content]


def test_brat_annotations_are_an_input_too():
    save_records("a.jsonl", TINY_SET[:1])
    run_cli("convert", "a.jsonl", "brat", "--format", "brat")
    capture_cli_error(OutputExistsError, "convert", "brat/1.txt", "brat/1.ann", "--format", "jsonl", "--overwrite")


def test_replaced_output_keeps_its_mode_and_its_link():
    write_file("private.jsonl", "old").chmod(0o600)
    Path("link.jsonl").symlink_to("private.jsonl")
    run_cli("convert", "--overwrite", save_records("a.csv", TINY_SET), "link.jsonl")
    assert (get_mode("private.jsonl"), read_records("private.jsonl")) == (0o600, TINY_SET)


def test_weights_have_the_mode_of_the_other_files(transformer_model):
    assert get_mode(transformer_model / "model.safetensors") == get_mode(transformer_model / "config.json")


def test_temporary_file_of_a_killed_process_is_removed():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        process.wait()
    abandoned, in_use = (write_file(f".{pid}.partial.a.jsonl", "") for pid in (process.pid, os.getppid()))
    save_records("a.jsonl", TINY_SET)
    assert (abandoned.exists(), in_use.exists()) == (False, True)


@pytest.mark.parametrize("command", ["tag", "train", "augment"])
def test_second_process_is_told_that_the_output_is_in_use(crf_model, tiny_file, command):
    lock_path, argv = {
        "tag": (".out.jsonl.0.lock", (crf_model, tiny_file, "--output", "out.jsonl")),
        "train": (f"out/{LOCK_FILE}", ("crf", "--train_file", tiny_file, "--output_dir", "out")),
        "augment": (f"out/{LOCK_FILE}", ("--method", "swap", "--train_file", tiny_file, "--output_dir", "out")),
    }[command]
    with lock_output(Path(lock_path), Path("out")):
        capture_cli_error(OutputLockedError, command, *argv)
    run_cli(command, *argv)
    assert not list(Path().rglob("*.lock"))


def test_training_replaces_only_its_own_files(encoders, tiny_file):
    user_files = [write_file(f"out/{name}", "mine") for name in ("endpoint/app.py", "predictions_2021.jsonl")]
    flags = ("--train_file", tiny_file, "--output_dir", "out", "--overwrite_output_dir")
    transformer_argv = ("train", "--model_name_or_path", encoders["bpe"], "--max_steps", 1, *flags)
    run_cli(*transformer_argv)
    run_cli("train", "crf", *flags)
    assert not Path("out/handler.py").exists() and list(Path("out/endpoint").iterdir()) == user_files[:1]
    user_files.append(write_file("out/handler.py", "mine"))
    assert "handler.py" in str(capture_cli_error(OutputExistsError, *transformer_argv))
    assert not Path("out/checkpoints").exists()
    run_cli("train", "crf", *flags)
    assert [file.read_text() for file in user_files] == ["mine"] * 3
    capture_cli_error(OutputExistsError, "train", "crf", *flags, "--test_file", "out/predictions_train.jsonl")


def test_generation_replaces_only_its_own_files(tiny_file):
    argv = ("augment", "--method", "swap", "--output_dir", "out", "--overwrite_output_dir", "--train_file")
    report = write_file("out/report.json", "mine")
    capture_cli_error(OutputExistsError, *argv, tiny_file)
    report.unlink()
    run_cli(*argv, tiny_file)
    capture_cli_error(OutputExistsError, *argv, "out/instances.jsonl")
