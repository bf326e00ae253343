"""The manifest of a Space's directory."""

from dataclasses import dataclass
from typing import Literal

from healthner.storage.manifest import Manifest
from healthner.storage.serialization import map_to_key

SpaceSdk = Literal["static", "gradio"]


@dataclass(kw_only=True)
class SpaceManifest(Manifest):
    kind = "space"

    sdk: SpaceSdk
    files: list[str]
    contains_text: bool = map_to_key("holds_text")
    # The file that `evaluate.load` runs. It must have the name of its directory, or of its repository.
    metric_script: str | None = None
