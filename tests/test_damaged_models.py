import shutil
from pathlib import Path

import pytest
from helpers import capture_cli_error, get_offsets, write_file

from healthner import Tagger
from healthner.errors import HealthnerError, ModelError

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def corrupt_file(path, damage):
    content = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes({"truncated": content[: len(content) // 2], "empty": b"", "pointer": LFS_POINTER}[damage])


@pytest.mark.parametrize("damage", ["missing", "truncated", "empty", "pointer"])
@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "healthner.json", "config.json"])
@pytest.mark.parametrize("runtime", ["auto", "exact"])
def test_damaged_file_is_named(transformer_model, runtime, name, damage, caplog):
    corrupt_file(Path(shutil.copytree(transformer_model, "model", ignore=shutil.ignore_patterns("int8")), name), damage)
    if (name, damage) == ("healthner.json", "missing"):  # it is then an ordinary token classifier
        Tagger.from_pretrained("model", runtime)
        assert name in caplog.text
        return
    with pytest.raises(ModelError, match=f"{name}.*Git LFS" if damage == "pointer" else name):
        Tagger.from_pretrained("model", runtime)


@pytest.mark.parametrize("content", ["[]", '{"kind": "model", "format_version": 1}'])
def test_incomplete_manifest_is_named(content):
    write_file("model/healthner.json", content)
    with pytest.raises(HealthnerError, match="healthner.json is incomplete"):
        Tagger.from_pretrained("model")


def test_damaged_encoder_is_named(encoders, tiny_file):
    corrupt_file(Path(shutil.copytree(encoders["bpe"], "encoder"), "model.safetensors"), "truncated")
    argv = ("train", "--model_name_or_path", "encoder", "--train_file", tiny_file, "--output_dir", "out")
    assert "model.safetensors" in str(capture_cli_error(ModelError, *argv))


@pytest.mark.parametrize("damage", ["missing", "truncated"])
@pytest.mark.parametrize("name", ["model.onnx", "healthner.json"])
def test_damaged_export_is_rebuilt(transformer_model, name, damage):
    Tagger.from_pretrained(transformer_model)
    corrupt_file(Path(shutil.copytree(transformer_model, "model"), "int8", name), damage)
    tagger = Tagger.from_pretrained("model")
    assert (tagger.runtime["runtime"], get_offsets(tagger("tengo asma"))) == ("int8", [(6, 10)])


def test_export_does_not_replace_the_users_directory(transformer_model):
    shutil.copytree(transformer_model, "model", ignore=shutil.ignore_patterns("int8"))
    file = write_file("model/int8/model.onnx", "mine")
    assert ".cache" in Tagger.from_pretrained("model").runtime["folder"] and file.read_text() == "mine"
