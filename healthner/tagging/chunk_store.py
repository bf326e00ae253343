"""The finished chunks of a tagging job, stored next to its output so that an interrupted job resumes."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import orjson
from filelock import FileLock

from healthner.formats.json_values import to_json_line
from healthner.formats.jsonl import write_jsonl
from healthner.records import Record, Span
from healthner.storage.atomic import remove_path, write_atomically
from healthner.storage.fingerprints import Fingerprint, find_changed_keys, make_mismatch_error
from healthner.storage.manifest import Manifest
from healthner.storage.serialization import map_to_key


@dataclass
class TaggingManifest(Manifest):
    kind = "tagging"

    fingerprint: Fingerprint = map_to_key("identity")


def compute_chunk_digest(chunk: list[Record]) -> str:
    rows = [(record.id, record.text, record.meta) for record in chunk]
    return hashlib.sha256(to_json_line({"rows": rows})).hexdigest()[:16]


class ChunkStore:
    """Each chunk's spans are written atomically, to a file named by its index and by the digest of its input."""

    def __init__(self, output: Path, fingerprint: Fingerprint, overwrite: bool) -> None:
        self._output, self._overwrite = output, overwrite
        self._directory = output.with_name(f".{output.name}.unfinished")
        self._lock = FileLock(output.with_name(f".{output.name}.lock"))
        with self._lock:
            manifest = TaggingManifest.read(self._directory)
            if changed_keys := find_changed_keys(manifest.fingerprint if manifest else {}, fingerprint):
                if manifest and self._list_chunks() and not overwrite:
                    raise make_mismatch_error(output, changed_keys, "--overwrite")
                remove_path(self._directory)
                TaggingManifest(fingerprint).write(self._directory)
            self._saved_chunks = self._list_chunks()

    def _list_chunks(self) -> dict[int, Path]:
        return {int(file.name.partition("-")[0]): file for file in self._directory.glob("[0-9]*.jsonl")}

    def _get_chunk_path(self, index: int, digest: str) -> Path:
        return self._directory / f"{index}-{digest}.jsonl"

    def load_chunk(self, index: int, digest: str) -> list[list[Span]] | None:
        """A saved chunk with another digest is an error, or is removed if overwriting is allowed."""
        if (path := self._get_chunk_path(index, digest)).exists():
            with path.open("rb") as file:
                return [[Span(**span) for span in orjson.loads(line)["entities"]] for line in file]
        if other_path := self._saved_chunks.get(index):
            if not self._overwrite:
                raise make_mismatch_error(self._output, ["input"], "--overwrite")
            remove_path(other_path)
        return None

    def add_chunk(self, index: int, digest: str, predictions: Iterable[list[Span]]) -> None:
        with write_atomically(self._get_chunk_path(index, digest), remove_abandoned=False) as temporary_path:
            write_jsonl(temporary_path, ({"entities": [span.to_dict() for span in spans]} for spans in predictions))

    def mark_started(self, rank: int) -> None:
        with self._lock:
            for stale_marker in self._directory.glob(f"ended-{rank}-of-*"):
                remove_path(stale_marker)

    def mark_finished(self, rank: int, process_count: int) -> bool:
        """Return whether all processes have finished."""
        with self._lock:
            (self._directory / f"ended-{rank}-of-{process_count}").touch()
            return len(list(self._directory.glob(f"ended-*-of-{process_count}"))) == process_count

    def remove(self) -> None:
        remove_path(self._directory)
        remove_path(Path(self._lock.lock_file))
