"""Replacement of the files of an earlier run, and of no others."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from healthner.hub.cards import CARD_FILE
from healthner.hub.endpoint import list_endpoint_paths
from healthner.storage.atomic import copy_mode, list_relative_paths, read_json, remove_path, write_json
from healthner.storage.locations import is_contained_path
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.model_manifest import EvaluationManifest, ModelManifest
from healthner.storage.outputs import make_foreign_file_error
from healthner.training.prediction_files import SCORES_FILE, list_prediction_names


class OwnedFiles:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        # It lists the owned files while `install` runs, when the directory has no manifest.
        self._journal_path = directory / ".healthner.installing"

    def list_paths(self) -> set[str]:
        paths = set(read_json(self._journal_path) if self._journal_path.exists() else ())
        if model := ModelManifest.read(self._directory):
            local_files = self._infer_local_files(model) if model.local_files is None else model.local_files
            paths |= {MANIFEST_FILE, *model.files, *local_files}
        elif evaluation := EvaluationManifest.read(self._directory):
            paths |= {MANIFEST_FILE, *evaluation.files}
        return set(filter(is_contained_path, paths))

    def _infer_local_files(self, model: ModelManifest) -> list[str]:
        """`local_files` is optional. An unlabelled test split has predictions and no scores."""
        predictions = list_prediction_names([*model.run.scores, "test"], bool(model.correction_steps))
        return [CARD_FILE, SCORES_FILE, *predictions, *list_endpoint_paths(self._directory, model)]

    def check_paths(self, paths: Iterable[str]) -> None:
        """Raise OutputExistsError if writing `paths` would replace a file that is not owned."""
        owned_paths = self.list_paths()
        for path in paths:
            if path not in owned_paths and (self._directory / path).exists():
                raise make_foreign_file_error(self._directory / path)

    def install(self, staging_directory: Path) -> None:
        """Remove the old manifest first and move the new one last, so that a manifest implies complete files."""
        new_paths, old_paths = list_relative_paths(staging_directory), self.list_paths()
        self.check_paths(new_paths)
        write_json(self._journal_path, sorted({*old_paths, *new_paths}))
        for path in new_paths:
            copy_mode(self._directory / path, staging_directory / path)
        for path in sorted(old_paths, key=lambda path: path != MANIFEST_FILE):
            self._remove_file(self._directory / path)
        for path in sorted(new_paths, key=lambda path: path == MANIFEST_FILE):
            (self._directory / path).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / path).replace(self._directory / path)
        remove_path(self._journal_path)

    def _remove_file(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # not empty
            while (path := path.parent) != self._directory:
                path.rmdir()
