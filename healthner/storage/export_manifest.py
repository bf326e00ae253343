"""The manifest and the paths of a model's quantized export."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from healthner.storage.manifest import MANIFEST_FILE, Manifest
from healthner.storage.serialization import map_to_key

EXPORT_DIRECTORY, GRAPH_FILE = "int8", "model.onnx"


@dataclass(kw_only=True)
class ExportManifest(Manifest):
    """The fields are those of RuntimeInfo. With the runtime "exact", the export has no graph."""

    kind = "export"

    runtime: Literal["int8", "exact"]
    reason: str | None = None
    agreement: float | None = None
    weights_digest: str = map_to_key("weights")


def list_export_paths(model_files: Iterable[str]) -> list[str]:
    """Return the paths that an export of each network among a manifest's `model_files` would have."""
    directories = [path.parent for path in map(PurePosixPath, model_files) if path.name == "model.safetensors"]
    return [
        str(directory / EXPORT_DIRECTORY / name) for directory in directories for name in (MANIFEST_FILE, GRAPH_FILE)
    ]
