"""Writing of a Space's directory, and its optional push."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from healthner.errors import OutputExistsError
from healthner.hub.cards import CARD_FILE
from healthner.hub.repository import PushOptions, push_directory
from healthner.options import get_option_names, warn_about_unused_options
from healthner.storage.atomic import is_non_empty_directory, list_relative_paths, write_atomically
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.space_manifest import SpaceManifest, SpaceSdk


@dataclass(kw_only=True)
class SpaceOptions(PushOptions):
    help_heading = "a Hugging Face Space"

    space: Annotated[Path | None, "write a Space into this directory"] = None
    overwrite: Annotated[bool, "replace an earlier Space there"] = False
    push_to_hub: Annotated[str | None, "the Hub id to push the Space to"] = None


@contextmanager
def stage_space(directory: Path, sdk: SpaceSdk, overwrite: bool, metric_script: str | None = None) -> Iterator[Path]:
    """Yield an empty directory for the Space's files. With their manifest, they then replace `directory`."""
    if directory.is_file() or is_non_empty_directory(directory):
        previous = SpaceManifest.read(directory)
        if not previous or not set(list_relative_paths(directory)) <= {MANIFEST_FILE, CARD_FILE, *previous.files}:
            raise OutputExistsError(f"{directory} has files that are not a Space's.\nChoose another --space.")
        if not overwrite:
            raise OutputExistsError(f"{directory} already has a Space.\nPass --overwrite to replace it.")
    with write_atomically(directory) as staging_directory:
        staging_directory.mkdir()
        yield staging_directory
        files = [path for path in list_relative_paths(staging_directory) if path != CARD_FILE]
        # The models that store words of their training tweets are never copied into a Space.
        SpaceManifest(sdk=sdk, files=files, contains_text=False, metric_script=metric_script).write(staging_directory)


def push_space(directory: Path, options: SpaceOptions) -> str | None:
    """Return the Space's full id, if `options` request a push."""
    requirement = ("--push_to_hub", options.push_to_hub)
    warn_about_unused_options(options, dict.fromkeys(get_option_names(PushOptions), requirement))
    return push_directory(directory, options.push_to_hub, options) if options.push_to_hub else None
