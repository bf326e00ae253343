"""The files that Inference Endpoints need to run a transformer as `Tagger` does."""

import shutil
from collections.abc import Collection
from pathlib import Path

from healthner.storage.locations import get_asset_directory, get_package_directory
from healthner.storage.model_manifest import ModelManifest

_HANDLER_FILE, _ENDPOINT_DIRECTORY, _REQUIREMENTS_FILE = "handler.py", "endpoint", "requirements.txt"
# An endpoint does not have healthner installed, so the modules that handler.py imports are copied.
_VENDORED_MODULES = (
    "diagnostics.py",
    "errors.py",
    "records.py",
    "scores.py",
    "storage/atomic.py",
    "storage/locations.py",
    "storage/serialization.py",
    "storage/manifest.py",
    "storage/dataset_manifest.py",
    "storage/model_manifest.py",
    "text/gazetteer.py",
    "text/masking.py",
    "text/normalization.py",
    "text/tag_schemes.py",
    "text/tokenization.py",
    "encoding/*.py",
    "models/boundary_correction.py",
    "models/postprocessing.py",
)


def write_endpoint_files(directory: Path, manifest: ModelManifest) -> None:
    """Do nothing unless the model loads with `transformers`."""
    if not manifest.library:
        return
    shutil.copyfile(get_asset_directory("model_card") / _HANDLER_FILE, directory / _HANDLER_FILE)
    source, target = get_package_directory(), directory / _ENDPOINT_DIRECTORY / "healthner"
    for module in (file for pattern in _VENDORED_MODULES for file in source.glob(pattern)):
        destination = target / module.relative_to(source)
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.with_name("__init__.py").touch()
        shutil.copyfile(module, destination)
    if "list" in (manifest.correction_steps or ()):
        (directory / _ENDPOINT_DIRECTORY / _REQUIREMENTS_FILE).write_text("pyahocorasick\n")


def list_endpoint_paths(directory: Path, manifest: ModelManifest) -> list[str]:
    """Return the relative paths of the files that `write_endpoint_files` wrote."""
    patterns = [_HANDLER_FILE, f"{_ENDPOINT_DIRECTORY}/healthner/**/*.py"] if manifest.library else []
    if manifest.library and "list" in (manifest.correction_steps or ()):
        patterns.append(f"{_ENDPOINT_DIRECTORY}/{_REQUIREMENTS_FILE}")
    return [file.relative_to(directory).as_posix() for pattern in patterns for file in directory.glob(pattern)]


def get_remote_name(relative_path: str) -> str:
    """Endpoints install the requirements at the repository root. Locally, that name could be a file of the user's."""
    return _REQUIREMENTS_FILE if relative_path == f"{_ENDPOINT_DIRECTORY}/{_REQUIREMENTS_FILE}" else relative_path


def is_remote_endpoint_file(name: str, correction_steps: Collection[str]) -> bool:
    is_requirements = name == _REQUIREMENTS_FILE and "list" in correction_steps
    return is_requirements or name == _HANDLER_FILE or name.startswith(f"{_ENDPOINT_DIRECTORY}/healthner/")
