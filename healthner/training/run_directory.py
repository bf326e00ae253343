"""A training run's output directory: overwrite checks, resumption, and the atomic installation of the model."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from healthner.errors import OutputExistsError
from healthner.hardware import is_main_process
from healthner.hub.cards import CARD_FILE, write_model_card
from healthner.hub.endpoint import write_endpoint_files
from healthner.models.registry import MODEL_OPTION_CLASSES
from healthner.models.trainable import TrainableModel
from healthner.options import get_option_names
from healthner.storage.atomic import is_non_empty_directory, list_relative_paths, read_json, remove_path, write_json
from healthner.storage.fingerprints import Fingerprint, find_changed_keys, make_mismatch_error
from healthner.storage.manifest import MANIFEST_FILE, read_stored_manifest
from healthner.storage.model_manifest import EvaluationManifest, ModelManifest, RunSummary
from healthner.storage.outputs import LOCK_FILE, check_not_input, lock_output
from healthner.training.checkpoints import FINGERPRINT_FILE, check_named_checkpoint, find_last_checkpoint
from healthner.training.owned_files import OwnedFiles
from healthner.training.prediction_files import SCORES_FILE

# The key of a fingerprint for the teacher and the embedding files. A saved fingerprint need not have it.
INPUT_FILES_KEY = "teacher or embedding files"


class RunDirectory:
    def __init__(self, path: Path, overwrite: bool, is_evaluation: bool = False) -> None:
        """Raise OutputExistsError if `path` contains results that a run may not replace."""
        self.path, self._overwrite = path, overwrite
        self._replaceable_kinds = [EvaluationManifest.kind] + [ModelManifest.kind] * (not is_evaluation)
        self.checkpoint_directory = path / "checkpoints"
        # The runs of an ensemble's members.
        self.member_directory = self.checkpoint_directory / "members"
        self._fingerprint_path = self.checkpoint_directory / FINGERPRINT_FILE
        self._owned_files = OwnedFiles(path)
        self._check_results()

    def _check_results(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise OutputExistsError(f"{self.path} is a file.\nPass a directory as --output_dir.")
        if stored := read_stored_manifest(self.path):
            is_replaceable = stored["kind"] in self._replaceable_kinds
            if not (is_replaceable and self._overwrite):
                raise OutputExistsError(
                    f"{self.path} already contains a finished {stored['kind']}.\n"
                    f"Choose another --output_dir{', or pass --overwrite_output_dir' * is_replaceable}."
                )
        if is_non_empty_directory(self.checkpoint_directory) and not self._fingerprint_path.exists():
            message = f"{self.checkpoint_directory} contains files that healthner did not write."
            raise OutputExistsError(f"{message}\nChoose another --output_dir.")

    def check_files(self, names: Iterable[str], inputs: Sequence[Path]) -> None:
        """Check, before any long computation, that the run replaces none of `inputs`, and no user's file in `names`."""
        self._owned_files.check_paths([SCORES_FILE, *names])
        for name in self._owned_files.list_paths():
            check_not_input(self.path / name, inputs)

    @contextmanager
    def lock(self) -> Iterator[None]:
        if not is_main_process():
            yield
            return
        with lock_output(self.path / LOCK_FILE, self.path):
            self._check_results()  # another run may have finished while this one was loading
            yield

    def prepare_run(self, run_fingerprint: Fingerprint) -> str | None:
        """Return the checkpoint to resume from, if an unfinished run with the same fingerprint saved one."""
        saved_fingerprint = read_json(self._fingerprint_path) if self._fingerprint_path.exists() else {}
        checkpoint = find_last_checkpoint(self.checkpoint_directory)
        if saved_fingerprint:
            saved_fingerprint.setdefault(INPUT_FILES_KEY, run_fingerprint[INPUT_FILES_KEY])
        if not (changed_keys := find_changed_keys(saved_fingerprint, run_fingerprint)):
            return checkpoint
        if saved_fingerprint and (checkpoint or self.member_directory.exists()) and not self._overwrite:
            raise make_mismatch_error(self.path, changed_keys, "--overwrite_output_dir")
        if is_main_process():
            for stale_checkpoint in self.checkpoint_directory.glob("checkpoint-*"):
                remove_path(stale_checkpoint)
            write_json(self._fingerprint_path, run_fingerprint)
        return None

    def prepare_named_checkpoint(self, checkpoint: Path, run_fingerprint: Fingerprint) -> str:
        """Validate and return `checkpoint`. Only the TrainingArguments may differ from those that saved it."""
        check_named_checkpoint(
            checkpoint, run_fingerprint, ("system", "data", *get_option_names(*MODEL_OPTION_CLASSES))
        )
        if checkpoint.resolve().parent != self.checkpoint_directory.resolve():
            self.prepare_run(run_fingerprint)
        elif is_main_process():
            write_json(self._fingerprint_path, run_fingerprint)
        return str(checkpoint)

    @contextmanager
    def stage_files(self) -> Iterator[Path]:
        """Yield an empty temporary directory."""
        staging_directory = self.path / ".healthner.staged"
        remove_path(staging_directory)
        staging_directory.mkdir()
        try:
            yield staging_directory
        finally:
            remove_path(staging_directory)

    @contextmanager
    def stage_model(self, model: TrainableModel, summary: RunSummary, repo_id: str) -> Iterator[Path]:
        """Save `model` with its card and endpoint files into a temporary directory, and yield that."""
        with self.stage_files() as staging_directory:
            manifest = model.save(staging_directory, summary)
            write_model_card(staging_directory, manifest, repo_id)
            write_endpoint_files(staging_directory, manifest)
            for name in manifest.files:  # safetensors writes its file with mode 0600, whatever the umask
                shutil.copymode(staging_directory / CARD_FILE, staging_directory / name)
            yield staging_directory

    def install_files(self, staging_directory: Path) -> None:
        """Record the staged files in the manifest, and move them into the output directory."""
        paths = [path for path in list_relative_paths(staging_directory) if path != MANIFEST_FILE]
        if model := ModelManifest.read(staging_directory):
            replace(model, local_files=[path for path in paths if path not in model.files]).write(staging_directory)
        else:
            EvaluationManifest(files=paths).write(staging_directory)
        self._owned_files.install(staging_directory)
        if model:
            remove_path(self.checkpoint_directory)
