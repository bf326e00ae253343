"""Fingerprints of a job's inputs and options. A job resumes only if its fingerprint is unchanged."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from healthner.errors import ResumeMismatchError

Fingerprint = Mapping[str, object]


def compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def get_file_stats(path: Path) -> list[tuple[str, int, int]]:
    """Return the name, size and modification time of each file under `path`, to detect changes without reading."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def find_changed_keys(saved: Fingerprint, current: Fingerprint) -> list[str]:
    """Compare `current` with `saved`, which was read from JSON. At any depth, a missing key equals a null value."""
    saved, current = (json.loads(json.dumps(side, default=str), object_hook=_remove_nulls) for side in (saved, current))
    return sorted(key for key in {*saved, *current} if saved.get(key) != current.get(key))


def _remove_nulls(mapping: Fingerprint) -> Fingerprint:
    return {key: value for key, value in mapping.items() if value is not None}


def make_mismatch_error(output: Path, changed_keys: Sequence[str], overwrite_flag: str) -> ResumeMismatchError:
    return ResumeMismatchError(
        f"The earlier job for {output} differs in: {', '.join(changed_keys)}.\n"
        f"Repeat its command to resume it, choose another output, or pass {overwrite_flag} to start again.",
        changed_keys,
    )
