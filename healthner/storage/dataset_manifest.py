"""The manifest of a built dataset."""

from dataclasses import dataclass, fields, replace
from typing import TypedDict

from healthner.storage.manifest import Manifest
from healthner.storage.serialization import map_to_key


@dataclass(kw_only=True)
class DatasetInfo:
    """The provenance of a corpus. The manifest of a model repeats that of its training data."""

    name: str | None = None
    language: str | None = map_to_key(nullable=True, default=None)
    license: str | None = map_to_key(nullable=True, default=None)
    credit: str | None = map_to_key(nullable=True, default=None)
    # A notice, if this is an incomplete copy of a published corpus.
    partial: str | None = map_to_key(nullable=True, default=None)
    hub_id: str | None = None
    # A BibTeX entry.
    citation: str | None = None
    label_definitions: dict[str, str] | None = None


class SplitSize(TypedDict):
    tweets: int
    mentions: int


@dataclass(kw_only=True)
class DatasetManifest(DatasetInfo, Manifest):
    kind = "dataset"

    description: str
    # The held-out split that may be used for model selection.
    selection_split: str | None
    # The relative path of a Parquet file, by config and split. The first config is the default.
    configs: dict[str, dict[str, str]]
    sizes: dict[str, dict[str, SplitSize]]
    files: list[str]
    contains_text: bool = map_to_key("holds_text")
    diagnostics: dict[str, int] = map_to_key("losses")

    def to_info(self, hub_id: str | None) -> DatasetInfo:
        info = DatasetInfo(**{field.name: getattr(self, field.name) for field in fields(DatasetInfo)})
        return replace(info, hub_id=hub_id)
