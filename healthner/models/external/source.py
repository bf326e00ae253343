"""The files of an external model, and the checks that need only its config."""

from pathlib import Path

from healthner.errors import ModelError
from healthner.models.damaged_files import diagnose_damaged_files
from healthner.models.external.labels import parse_tag_names
from healthner.storage.atomic import read_json

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
# The key in the config of a model that healthner trained, with its real tags.
OWN_TAGS_KEY = "healthner_tags"
_VOCABULARY_FILES = (
    "tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spm.model", "spiece.model",
    "tokenizer.model",
)  # fmt: skip
TOKENIZER_FILES = (
    *_VOCABULARY_FILES, "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt",
    "bpe.codes",
)  # fmt: skip
# In order of preference. `transformers` reads the last two without running pickled code.
WEIGHTS_FILES = (WEIGHTS_FILE, "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


def list_source_files(directory: Path) -> list[Path]:
    """Return the files that loading reads."""
    files = [directory / name for name in (CONFIG_FILE, *TOKENIZER_FILES, *WEIGHTS_FILES)]
    return [*filter(Path.is_file, files), *sorted(directory.glob("*model-*-of-*"))]


def list_missing_parts(directory: Path) -> list[str]:
    """Without a vocabulary, `transformers` would silently build a tokenizer that knows no word."""
    parts = {"weights": WEIGHTS_FILES, "tokenizer": _VOCABULARY_FILES}
    return [part for part, names in parts.items() if not any((directory / name).is_file() for name in names)]


def read_tags(directory: Path, name: str) -> list[str]:
    """Return the tag of each logit, or raise ModelError if the config is not that of a usable token classifier."""
    if not (path := directory / CONFIG_FILE).is_file():
        raise ModelError(
            f"{name} is not a trained model: it has neither a model's healthner.json nor a {CONFIG_FILE}.\n"
            "Pass the --output_dir of a finished training run, or a `transformers` token classifier."
        )
    with diagnose_damaged_files([path]):
        config = read_json(path)
        architectures, id2label = config.get("architectures") or [], config.get("id2label") or {}
    if any(key.endswith(("Config", "Model", "TokenClassification")) for key in config.get("auto_map", ())):
        raise ModelError(f"{name} needs its repository's code, which healthner never runs.\nChoose another model.")
    if not id2label or not all(architecture.endswith("ForTokenClassification") for architecture in architectures):
        raise ModelError(
            f"{name} has no token-classification head: it is a {', '.join(architectures) or 'model'}.\n"
            "Choose a token classifier, or train this one as --model_name_or_path."
        )
    return parse_tag_names(config.get(OWN_TAGS_KEY) or [str(id2label[key]) for key in sorted(id2label, key=int)], name)
