"""Locating and loading saved models."""

from dataclasses import dataclass, replace
from pathlib import Path

from healthner.errors import DataMismatchError, ModelError, ModelNotFoundError
from healthner.models.base import LoadingRuntime, Predictor
from healthner.models.damaged_files import diagnose_damaged_files
from healthner.models.download import download_model
from healthner.models.external.conversion import convert_model
from healthner.models.external.source import list_source_files
from healthner.models.registry import EXTERNAL_SYSTEM, import_system
from healthner.storage.fingerprints import compute_digest, get_file_stats
from healthner.storage.locations import is_hub_id
from healthner.storage.manifest import MANIFEST_FILE, read_stored_manifest
from healthner.storage.model_manifest import ModelManifest


@dataclass(frozen=True)
class SavedModel:
    directory: Path
    manifest: ModelManifest
    # For a model that healthner did not save, its own directory. `directory` is then its conversion, in the cache.
    source_directory: Path | None = None

    def list_files(self) -> list[Path]:
        source_files = list_source_files(self.source_directory) if self.source_directory else []
        return [*(self.directory / name for name in (MANIFEST_FILE, *self.manifest.files)), *source_files]

    def compute_fingerprint(self) -> str:
        """Return a digest that changes when the manifest or a model file does."""
        if self.source_directory:
            return self.directory.name
        file_stats = [get_file_stats(self.directory / file) for file in self.manifest.files]
        return compute_digest([read_stored_manifest(self.directory), file_stats])

    def match_labels(self, name: str, data_labels: list[str]) -> "SavedModel":
        """Return this model with exactly `data_labels`. `name` identifies it in the error message.

        An external model may have further labels, which become O.
        """
        labels, is_external = self.manifest.labels, self.manifest.system == EXTERNAL_SYSTEM
        if is_external and set(data_labels) <= set(labels):
            tags = [tag if tag[2:] in data_labels else "O" for tag in self.manifest.tags or ()]
            return replace(self, manifest=replace(self.manifest, labels=data_labels, tags=tags))
        if labels != data_labels:
            hint = "Give the data its labels with --rename_labels and --labels." if is_external else None
            raise DataMismatchError(
                f"The labels of {name} are {', '.join(labels)}, and the data's are {', '.join(data_labels)}.\n"
                f"{hint or 'Pass the data and the --labels that it was trained on.'}"
            )
        return self

    def load_predictor(self, runtime: LoadingRuntime) -> Predictor:
        system = import_system(self.manifest.system)
        with diagnose_damaged_files(self.list_files()):
            predictor: Predictor = system.load_predictor(self.directory, self.manifest, runtime)
        return predictor


def locate_model(name: str | Path) -> SavedModel:
    """`name` is a directory or a Hub id. A Hub model is downloaded into the Hub cache."""
    directory = Path(name).expanduser()
    if directory.is_file():
        raise ModelNotFoundError(f"{name} is a file, and a model is a directory.\nPass the model's directory first.")
    if is_hub_id(name):
        directory = download_model(str(name))
    elif not directory.exists():
        raise ModelNotFoundError(f"There is no model directory {name}.\nCheck the path; a Hub id is OWNER/NAME.")
    with diagnose_damaged_files([directory / MANIFEST_FILE]):
        manifest = ModelManifest.read(directory)
    if not manifest:
        return SavedModel(*convert_model(directory, str(name)), source_directory=directory)
    if missing_files := [file for file in manifest.files if not (directory / file).is_file()]:
        raise ModelError(f"{name} lacks {', '.join(missing_files)}.\nCopy the complete directory again.")
    return SavedModel(directory, manifest)
