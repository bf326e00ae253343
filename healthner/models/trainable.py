"""A model of any system during training."""

from collections.abc import Sequence
from pathlib import Path

from healthner.errors import InvalidOptionError
from healthner.formats.input_file import read_text
from healthner.models.base import Learner
from healthner.models.boundary_correction import BoundaryCorrector
from healthner.models.loading import SavedModel
from healthner.models.options import ModelOptions
from healthner.models.postprocessing import PostProcessor
from healthner.models.registry import import_system
from healthner.models.transformer.parent import list_model_labels
from healthner.records import Record, collect_mentions
from healthner.storage.atomic import list_relative_paths
from healthner.storage.model_manifest import ModelManifest, RunSummary


class TrainableModel:
    def __init__(
        self, system: str, options: ModelOptions, records: Sequence[Record], parent: SavedModel | None = None
    ) -> None:
        self.system, self.labels = system, list_model_labels(records, parent)
        self.post_processor = PostProcessor(options.min_score, _create_corrector(options, records))
        self.learner: Learner = import_system(system).create_learner(system, options, records)

    @property
    def contains_text(self) -> bool:
        corrector = self.post_processor.corrector
        return self.learner.contains_text or bool(corrector and corrector.terms)

    def save(self, directory: Path, run: RunSummary) -> ModelManifest:
        """`directory` must be empty, since the manifest lists every file in it, and a push sends that list."""
        decoding_config = self.learner.save(directory)
        if corrector := self.post_processor.corrector:
            corrector.save(directory)
        manifest = ModelManifest(
            **vars(decoding_config),
            system=self.system,
            labels=self.labels,
            contains_text=self.contains_text,
            files=list_relative_paths(directory),
            min_score=self.post_processor.min_score or 0,
            correction_steps=corrector.steps if corrector else None,
            run=run,
        )
        manifest.write(directory)
        return manifest


def _create_corrector(options: ModelOptions, records: Sequence[Record]) -> BoundaryCorrector | None:
    steps, terms = options.repair or [], set()
    if options.glossary and "list" not in steps:
        raise InvalidOptionError("--glossary is used only by the `list` step.\nAdd `list` to --repair.", "glossary")
    if "list" in steps:
        terms = {mention for mention, _ in collect_mentions(records)}
        terms.update(read_text(Path(options.glossary)).splitlines() if options.glossary else ())
    return BoundaryCorrector(steps, sorted(terms)) if steps else None
