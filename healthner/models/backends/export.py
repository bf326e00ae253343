"""Lookup of a model's quantized export, which is created on first use."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from healthner.encoding.windows import Backend, WindowEncoder
from healthner.errors import FormatVersionError, get_first_line
from healthner.models.backends.onnx_backend import OnnxBackend, find_word_embeddings, map_tensors
from healthner.models.base import RuntimeInfo
from healthner.records import Span
from healthner.storage.atomic import write_atomically
from healthner.storage.cache import get_cache_directory
from healthner.storage.export_manifest import EXPORT_DIRECTORY, GRAPH_FILE, ExportManifest
from healthner.storage.manifest import MANIFEST_FILE

if TYPE_CHECKING:
    from healthner.models.backends.torch_backend import TorchBackend

logger = logging.getLogger(__name__)


@dataclass
class ExportableModel:
    directory: Path
    encoder: WindowEncoder
    # Returns the model's spans, computed with the given backend.
    predict: Callable[[Sequence[str], Backend], list[list[Span]]]
    load_torch_backend: Callable[[], "TorchBackend"]


class _Export(NamedTuple):
    directory: Path
    manifest: ExportManifest
    backend: Backend | None


def load_export(model: ExportableModel) -> tuple[Backend | None, RuntimeInfo]:
    """The backend is None if the model must run in full precision."""
    tensors = map_tensors(model.directory / "model.safetensors")
    embeddings, digest = find_word_embeddings(tensors), _compute_weights_digest(tensors, model.encoder.max_length)
    local_directory, cached_directory = model.directory / EXPORT_DIRECTORY, get_cache_directory() / "exports" / digest

    def find_export() -> _Export | None:
        return _open_export(local_directory, digest, embeddings) or _open_export(cached_directory, digest, embeddings)

    if not (export := find_export()):
        from filelock import FileLock

        # A Hub snapshot is treated as read-only.
        is_writable = os.access(model.directory, os.W_OK) and not _is_in_hub_snapshot(model.directory)
        directory = local_directory if is_writable and _is_replaceable(local_directory) else cached_directory
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(directory.with_name(f".{directory.name}.lock")):
            if not (export := find_export()):
                manifest = _create_export(model, embeddings, digest, directory)
                export = _Export(directory, manifest, _load_backend(directory, manifest, embeddings))
    directory, manifest, backend = export
    info = RuntimeInfo(runtime=manifest.runtime)
    if manifest.reason is not None:
        info["reason"] = manifest.reason
    if manifest.agreement is not None:
        info["agreement"] = manifest.agreement
    info["folder"] = str(directory)
    return backend, info


def _is_in_hub_snapshot(directory: Path) -> bool:
    return any(parent.match("models--*/snapshots") for parent in directory.parents)


def _load_backend(directory: Path, manifest: ExportManifest, embeddings: np.ndarray | None) -> Backend | None:
    is_quantized = manifest.runtime == "int8"
    return OnnxBackend(directory / GRAPH_FILE, embeddings) if is_quantized and embeddings is not None else None


def _open_export(directory: Path, digest: str, embeddings: np.ndarray | None) -> _Export | None:
    """Return None if the export is missing, is of other weights, or is damaged, so that it is rebuilt."""
    try:
        if (manifest := ExportManifest.read(directory)) and manifest.weights_digest == digest:
            return _Export(directory, manifest, _load_backend(directory, manifest, embeddings))
    except FormatVersionError:
        raise
    except Exception as error:  # the errors of ONNX Runtime have no narrower base class
        logger.warning("The export in %s is damaged, and is rebuilt: %s", directory, get_first_line(error))
    return None


def _is_replaceable(directory: Path) -> bool:
    """Return False if the user keeps other files under the export's name."""
    if not directory.is_dir():
        return not directory.exists()
    names = {file.name for file in directory.iterdir()}
    return names in (set(), {MANIFEST_FILE}, {MANIFEST_FILE, GRAPH_FILE})


def _compute_weights_digest(tensors: dict[str, np.ndarray], max_length: int) -> str:
    """Hash about 32 values of each tensor, which avoids reading the complete file."""
    digest = hashlib.sha256(f"{max_length}".encode())
    for _, tensor in sorted(tensors.items()):
        digest.update(tensor.ravel()[:: 1 + tensor.size // 32].tobytes())
    return digest.hexdigest()[:16]


def _create_export(
    model: ExportableModel, embeddings: np.ndarray | None, digest: str, directory: Path
) -> ExportManifest:
    # Imported here, so that loading an existing export imports neither torch nor the file readers.
    from healthner.models.backends.quantization import quantize_model

    result = quantize_model(model, embeddings)
    manifest = ExportManifest(
        runtime="int8" if result.graph else "exact",
        reason=result.reason,
        agreement=result.agreement,
        weights_digest=digest,
    )
    with write_atomically(directory) as temporary_directory:
        manifest.write(temporary_directory)
        if result.graph:
            (temporary_directory / GRAPH_FILE).write_bytes(result.graph)
    return manifest
