"""The manifest of a generation run."""

from dataclasses import dataclass

from healthner.storage.fingerprints import Fingerprint, compute_digest
from healthner.storage.manifest import Manifest
from healthner.storage.serialization import map_to_key


@dataclass
class GenerationManifest(Manifest):
    kind = "generation"

    fingerprint: Fingerprint = map_to_key("settings")
    # Detects edits to the instances, which are then not overwritten.
    instances_digest: str | None = map_to_key("instances", default=None)
    # With --shots, the seed of the sample.
    shots_seed: int | None = None
    # The `compute_text_digest` of each gold tweet that the run read.
    gold_digests: list[str] | None = None


def compute_text_digest(text: str) -> str:
    return compute_digest(text.strip())
