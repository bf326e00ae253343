"""What a card needs for a run to be repeated: its command and its library versions."""

import shlex
from importlib.metadata import version
from pathlib import Path

from healthner import __version__
from healthner.options import OptionValues, format_flags, get_option_names
from healthner.training.fingerprint import LOGGING_ARGUMENTS
from healthner.training.options import DownloadOptions

_LIBRARIES = ("transformers", "tokenizers", "torch", "datasets", "accelerate", "sklearn-crfsuite")
# Options that do not affect the weights. Some are secrets.
_OMITTED_NAMES = (
    *LOGGING_ARGUMENTS, *get_option_names(DownloadOptions), "output_dir", "overwrite_output_dir",
    "push_to_hub", "public", "publish_text", "widget_text", "label_definitions", "resume_from_checkpoint", "project",
    "trackio_space_id",
)  # fmt: skip
_PATH_OPTIONS = (
    "dataset_name", "train_file", "validation_file", "test_file", "augmented_file", "unlabelled_file", "glossary",
    "model_name_or_path", "config_name", "tokenizer_name", "teacher", "members", "word_vectors", "character_models",
    "deepspeed", "fsdp_config", "accelerator_config",
)  # fmt: skip


def list_library_versions() -> dict[str, str]:
    return {"healthner": __version__} | {name: version(name) for name in _LIBRARIES}


def format_command(values: OptionValues) -> str:
    """Return a command that needs no recipe file. Each local path becomes its flag's name in upper case."""
    public_values = {
        name: _hide_paths(name, value)
        for name, value in values.items()
        if name not in _OMITTED_NAMES and not name.startswith("hub_")
    }
    flags = [
        part for flag in format_flags(public_values) for part in (flag.split("=", 1) if flag[:2] == "--" else [flag])
    ]
    return shlex.join(["healthner", "train", *flags, "--output_dir", "OUTPUT_DIR"])


def _hide_paths(name: str, value: object) -> object:
    if isinstance(value, list | tuple):
        return [_hide_paths(name, item) for item in value]
    is_path = name in _PATH_OPTIONS and Path(str(value)).expanduser().exists()
    return name.upper() if is_path or isinstance(value, Path) else value
