"""`healthner.json`, which gives each saved directory its kind and its format version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from healthner.errors import FormatVersionError, InvalidDataError
from healthner.storage.atomic import read_json, write_json
from healthner.storage.serialization import deserialize_value, serialize_value

MANIFEST_FILE = "healthner.json"
FORMAT_VERSION = 1


@dataclass
class Manifest:
    """Each subclass declares the fields of one `kind` of directory."""

    kind: ClassVar[str]

    @classmethod
    def read(cls, directory: Path) -> Self | None:
        """Return None if `directory` has no manifest of this kind."""
        stored = read_stored_manifest(directory)
        try:
            return deserialize_value(cls, stored) if stored and stored["kind"] == cls.kind else None
        except (AttributeError, TypeError) as error:
            raise _make_incomplete_error(directory, error) from None

    def write(self, directory: Path) -> None:
        write_json(directory / MANIFEST_FILE, self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        return {**serialize_value(self), "kind": self.kind, "format_version": FORMAT_VERSION}


def read_stored_manifest(directory: Path) -> dict[str, Any] | None:
    """Return the manifest's JSON, whatever its kind, or None if `directory` has none."""
    if not (directory / MANIFEST_FILE).is_file():
        return None
    stored = read_json(directory / MANIFEST_FILE)
    if not isinstance(stored, dict) or "kind" not in stored or not isinstance(stored.get("format_version"), int):
        raise _make_incomplete_error(directory, "it lacks `kind` or `format_version`")
    check_format_version(directory, stored["format_version"])
    return stored


def _make_incomplete_error(directory: Path, reason: object) -> InvalidDataError:
    return InvalidDataError(f"{directory / MANIFEST_FILE} is incomplete ({reason}).\nRestore it from a copy.")


def check_format_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise FormatVersionError(
            f"{path} has format version {version}, and this healthner reads up to {FORMAT_VERSION}.\nUpgrade healthner."
        )
