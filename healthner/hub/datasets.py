"""Saving of a dataset with its card, and its optional push."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from healthner.corpora.builder import DatasetBuild, write_dataset
from healthner.diagnostics import log_diagnostics
from healthner.errors import OutputExistsError
from healthner.hub.cards import write_dataset_card
from healthner.hub.repository import PushOptions, push_directory
from healthner.options import get_option_names, warn_about_unused_options
from healthner.storage.atomic import is_non_empty_directory, write_atomically
from healthner.storage.dataset_manifest import DatasetManifest


@dataclass(kw_only=True)
class BuildOptions(PushOptions):
    output_dir: Annotated[Path, "a new directory, or an earlier build of this dataset, which is replaced"]
    push_to_hub: Annotated[str | None, "the Hub id to push to"] = None


def save_dataset(build: DatasetBuild, options: BuildOptions) -> DatasetManifest:
    directory = options.output_dir
    warn_about_unused_options(
        options, dict.fromkeys(get_option_names(PushOptions), ("--push_to_hub", options.push_to_hub))
    )
    previous = DatasetManifest.read(directory)
    if directory.is_file() or (
        is_non_empty_directory(directory) and (not previous or previous.name != build.info.name)
    ):
        raise OutputExistsError(
            f"{directory} exists, and is not a build of {build.info.name}.\nChoose another --output_dir."
        )
    with write_atomically(directory) as temporary_directory:
        manifest = write_dataset(temporary_directory, build)
        write_dataset_card(temporary_directory, manifest, directory.name)
        _copy_user_files(directory, temporary_directory, previous.files if previous else [])
    log_diagnostics(build.diagnostics)
    if options.push_to_hub:
        push_directory(directory, options.push_to_hub, options)
    return manifest


def _copy_user_files(source: Path, destination: Path, previous_build_files: list[str]) -> None:
    """Preserve the files that no build wrote, such as tweets that the user fetched into the directory."""
    for file in source.rglob("*"):
        relative_path = file.relative_to(source)
        target = destination / relative_path
        if file.is_file() and relative_path.as_posix() not in previous_build_files and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target)
