"""Conversion of an external model into a saved model in the cache: fp32 safetensors, tokenizer.json and a manifest.

Only the first use of a model imports torch and transformers.
"""

import logging
from pathlib import Path
from typing import Any

from healthner.encoding.windows import WindowEncoder
from healthner.errors import ModelError
from healthner.models.external.source import (
    CONFIG_FILE,
    OWN_TAGS_KEY,
    WEIGHTS_FILE,
    list_missing_parts,
    list_source_files,
    read_tags,
)
from healthner.models.pretrained import compute_window_length, load_pretrained, load_tokenizer
from healthner.models.registry import EXTERNAL_SYSTEM
from healthner.storage.atomic import list_relative_paths, write_atomically
from healthner.storage.cache import get_cache_directory
from healthner.storage.dataset_manifest import DatasetInfo
from healthner.storage.fingerprints import compute_digest, get_file_stats
from healthner.storage.hub_access import split_revision
from healthner.storage.locations import is_hub_id
from healthner.storage.manifest import FORMAT_VERSION, MANIFEST_FILE
from healthner.storage.model_manifest import ModelManifest, RunSummary

logger = logging.getLogger(__name__)

_MAX_WINDOW_LENGTH = 512


def convert_model(source: Path, name: str) -> tuple[Path, ModelManifest]:
    """Return the converted model. Its directory's name is a digest of the files in `source`."""
    from filelock import FileLock

    tags = read_tags(source, name)
    if missing_parts := list_missing_parts(source):
        raise ModelError(f"{name} has no {' and no '.join(missing_parts)}.\nSave the model with its tokenizer.")
    digest = compute_digest([source.resolve(), list(map(get_file_stats, list_source_files(source)))])
    directory = get_cache_directory() / f"external-{FORMAT_VERSION}" / digest
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_name(f".{digest}.lock")):
        manifest = ModelManifest.read(directory)
        if not manifest or not all((directory / file).is_file() for file in manifest.files):
            logger.info("Checking and converting %s. Later runs reuse the result.", name)
            with write_atomically(directory) as temporary_directory:
                temporary_directory.mkdir()
                manifest = _write_model(source, name, tags, temporary_directory)
    if not manifest.word_decoding:
        logger.warning("%s lacks its %s, so its threshold and its other settings do not apply.", name, MANIFEST_FILE)
    return directory, manifest


def _write_model(source: Path, name: str, tags: list[str], directory: Path) -> ModelManifest:
    # Imported here, so that loading a converted model imports neither torch nor the file readers.
    from healthner.models.backends.torch_backend import TorchBackend
    from healthner.models.external.probe import probe_word_decoding

    model, tokenizer = _load_token_classifier(source, name), load_tokenizer(str(source))
    if _is_fp32_safetensors(source / WEIGHTS_FILE):
        model.config.save_pretrained(directory)
        (directory / WEIGHTS_FILE).symlink_to((source / WEIGHTS_FILE).resolve())
    else:
        model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    encoder = WindowEncoder(tokenizer.backend_tokenizer, compute_window_length(model, tokenizer, _MAX_WINDOW_LENGTH))
    is_subword_level = hasattr(model.config, OWN_TAGS_KEY)
    repo_id = split_revision(name)[0] if is_hub_id(name) else None
    run = RunSummary(
        base_model=repo_id or source.name,
        base_model_id=repo_id,
        license=None,
        dataset=DatasetInfo(),
        seed=0,
        settings={},
        diagnostics={},
    )
    manifest = ModelManifest(
        system=EXTERNAL_SYSTEM,
        library="transformers",
        max_length=encoder.max_length,
        decoding="viterbi",
        tags=tags,
        word_decoding=None if is_subword_level else probe_word_decoding(tags, encoder, TorchBackend(model)),
        labels=sorted({tag[2:] for tag in tags if tag != "O"}),
        contains_text=False,
        files=list_relative_paths(directory),
        min_score=0,
        run=run,
    )
    manifest.write(directory)
    return manifest


def _load_token_classifier(source: Path, name: str) -> Any:
    """`transformers` initializes missing weights at random, and ignores those that its class does not have."""
    import torch
    from transformers import AutoModelForTokenClassification

    model, report = load_pretrained(
        AutoModelForTokenClassification,
        str(source),
        dtype=torch.float32,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    unused_keys = [key for key in report["unexpected_keys"] if "pooler" not in key and "position_ids" not in key]
    mismatched_keys = [key for key, *_ in report["mismatched_keys"]]
    if keys := sorted([*report["missing_keys"], *mismatched_keys, *unused_keys]):
        raise ModelError(
            f"The weights of {name} are not those of the {type(model).__name__} in its {CONFIG_FILE}: they differ in "
            f"{', '.join(keys[:4])}.\nChoose a model that has the standard token-classification head."
        )
    return model


def _is_fp32_safetensors(path: Path) -> bool:
    from safetensors import safe_open

    if not path.is_file():
        return False
    tensors = safe_open(path, "numpy")
    return {tensors.get_slice(name).get_dtype() for name in tensors.keys()} <= {"F32", "I64"}  # noqa: SIM118
