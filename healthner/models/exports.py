"""The quantized exports of a saved model, for a push."""

from functools import cache
from pathlib import Path, PurePosixPath

from healthner.models.loading import locate_model
from healthner.storage.export_manifest import list_export_paths
from healthner.storage.locations import is_contained_path
from healthner.storage.model_manifest import ModelManifest


def collect_export_files(directory: Path, manifest: ModelManifest) -> dict[str, Path]:
    """Return the files by their path in the model, including its members'. A missing export is created."""

    @cache
    def locate_export(model_path: PurePosixPath) -> str | None:
        return locate_model(directory / model_path).load_predictor("int8").runtime.get("folder")

    paths = map(PurePosixPath, filter(is_contained_path, list_export_paths(manifest.files)))
    files = {str(path): Path(export, path.name) for path in paths if (export := locate_export(path.parents[1]))}
    return {name: file for name, file in files.items() if file.is_file()}
