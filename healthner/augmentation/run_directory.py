"""The output directory of a generation run: its manifest, and the stage files, which the user may edit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from healthner.augmentation.llm.cache import CACHE_FILE
from healthner.augmentation.llm.client import Usage
from healthner.augmentation.options import GenerationOptions
from healthner.augmentation.report import GenerationReport
from healthner.corpora.instances import INSTANCES_FILE
from healthner.corpora.sources import iter_records
from healthner.corpora.splits import list_corpus_files
from healthner.errors import GenerationError, InvalidDataError, OutputExistsError
from healthner.formats.options import ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.formats.writer import write_file
from healthner.records import Record
from healthner.storage.atomic import read_json, remove_path, write_json
from healthner.storage.fingerprints import compute_digest, find_changed_keys, make_mismatch_error
from healthner.storage.generation_manifest import GenerationManifest, compute_text_digest
from healthner.storage.manifest import read_stored_manifest
from healthner.storage.outputs import LOCK_FILE, check_not_input, lock_output, make_foreign_file_error
from healthner.storage.serialization import serialize_value

StageT = TypeVar("StageT")

DEMONSTRATIONS_FILE, DESCRIPTIONS_FILE, ENTITIES_FILE = "demonstrations.jsonl", "labels.json", "entities.json"
_STAGE_FILES = (DEMONSTRATIONS_FILE, DESCRIPTIONS_FILE, ENTITIES_FILE)
_REPORT_FILE = "report.json"
# The options that the stage files depend on. The others may change between runs in one directory.
_FINGERPRINT_OPTIONS = (
    "method", "llm", "seed", "topic", "language", "domain_labels", "descriptions", "terms_file", "extra_terms",
)  # fmt: skip


class GenerationDirectory:
    """In a dry run, it reads existing stage files and writes nothing."""

    def __init__(self, options: GenerationOptions, gold: list[Record], labels: list[str], usage: Usage) -> None:
        self._options, self._path, self._labels, self._usage = options, options.output_dir, labels, usage
        self.instances_path = self._path / INSTANCES_FILE
        # Whether the directory has replies from an earlier run with the same settings.
        self.is_resumed = False
        self._fingerprint = {name: getattr(options, name) for name in _FINGERPRINT_OPTIONS}
        self._fingerprint["data"] = compute_digest([record.to_dict() for record in gold])
        self._manifest = GenerationManifest(
            self._fingerprint,
            shots_seed=options.shots and options.get_shots_seed(options.seed),
            gold_digests=sorted({compute_text_digest(record.text_or_empty) for record in gold}),
        )

    @contextmanager
    def open_run(self) -> Iterator[None]:
        """Check that the directory is free for this run, and hold it until the block ends."""
        if self._options.dry_run:
            yield
            return
        with lock_output(self._path / LOCK_FILE, self._path):
            self._prepare_run()
            yield

    def _check_ownership(self, manifest: GenerationManifest | None) -> None:
        if not manifest and (other := read_stored_manifest(self._path)):
            raise OutputExistsError(f"{self._path} contains a {other['kind']}.\nChoose another --output_dir.")
        options = self._options
        inputs = [*list_corpus_files(options), *map(Path, filter(None, (options.terms_file, options.unlabelled_file)))]
        for name in (*_STAGE_FILES, _REPORT_FILE, INSTANCES_FILE):
            check_not_input(self._path / name, inputs)
            # A stage file that precedes the first run is the user's version of that stage, and is only read.
            is_replaced = name not in _STAGE_FILES or options.overwrite_output_dir
            if not manifest and is_replaced and (self._path / name).exists():
                raise make_foreign_file_error(self._path / name)

    def _prepare_run(self) -> None:
        self._check_ownership(manifest := GenerationManifest.read(self._path))
        changed_keys = find_changed_keys(manifest.fingerprint, self._fingerprint) if manifest else []
        saved_digest = manifest.instances_digest if manifest else None
        has_results = (self._path / CACHE_FILE).exists() or self.instances_path.exists()
        self.is_resumed = bool(manifest) and not changed_keys and (self._path / CACHE_FILE).exists()
        if self._options.overwrite_output_dir or (changed_keys and not has_results):
            for name in (*_STAGE_FILES, _REPORT_FILE, INSTANCES_FILE):
                remove_path(self._path / name)
        elif changed_keys:
            raise make_mismatch_error(self._path, changed_keys, "--overwrite_output_dir")
        elif self.instances_path.exists() and saved_digest != self._compute_instances_digest():
            raise OutputExistsError(
                f"{self.instances_path} was edited, or is not from this run.\n"
                "Choose another --output_dir, or pass --overwrite_output_dir."
            )
        replace(self._manifest, instances_digest=saved_digest).write(self._path)

    def _compute_instances_digest(self) -> str:
        return compute_digest(self.instances_path.read_bytes())

    def load_or_create(self, file_name: str, create: Callable[[], StageT]) -> StageT:
        """Return the content of the stage file `file_name` if it exists. Otherwise, save the result of `create`."""
        path = self._path / file_name
        value: Any
        if path.exists():
            value = _read_demonstrations(path) if file_name == DEMONSTRATIONS_FILE else self._read_label_mapping(path)
            return value
        previous_usage = replace(self._usage)
        value = create()
        if (
            self._usage.failed_count > previous_usage.failed_count
            and self._usage.reply_count == previous_usage.reply_count
        ):
            raise GenerationError(f"No request for {file_name} got a usable reply; see above.\nTry another --llm.")
        if self._usage.reached_max_requests:
            message = f"--max_requests was reached before {file_name} was complete.\nRaise it; the replies are cached."
            raise GenerationError(message)
        if not self._options.dry_run:
            (write_file if file_name == DEMONSTRATIONS_FILE else write_json)(path, value)
        return value

    def _read_label_mapping(self, path: Path) -> object:
        mapping, value_type = read_json(path), str if path.name == DESCRIPTIONS_FILE else list
        if not isinstance(mapping, dict) or not all(
            label in self._labels and isinstance(value, value_type) for label, value in mapping.items()
        ):
            labels = ", ".join(self._labels)
            raise InvalidDataError(f"{path} must map labels of {labels} to a {value_type.__name__} each.\nCorrect it.")
        return mapping

    def save_results(self, instances: list[Record], report: GenerationReport) -> None:
        write_file(self.instances_path, instances)
        replace(self._manifest, instances_digest=self._compute_instances_digest()).write(self._path)
        write_json(self._path / _REPORT_FILE, serialize_value(report))


def _read_demonstrations(path: Path) -> list[Record]:
    records = iter_records(path, RecordReader(policy=ValidationPolicy(require_labels=True)))
    if not (demonstrations := [record for record in records if record.spans]):
        raise InvalidDataError(f"{path} contains no tweet with an entity.\nAdd one, or delete the file.")
    return demonstrations
