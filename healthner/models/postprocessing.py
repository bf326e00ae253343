"""Post-processing of any system's spans. Tagging, evaluation and the Inference Endpoints handler all use it."""

from dataclasses import dataclass
from pathlib import Path

from healthner.models.boundary_correction import BoundaryCorrector
from healthner.records import Span, filter_by_score, merge_equal_spans
from healthner.storage.model_manifest import ModelManifest


@dataclass(frozen=True)
class PostProcessor:
    # None until training has selected a threshold.
    min_score: float | None
    corrector: BoundaryCorrector | None

    @classmethod
    def load(cls, directory: Path, manifest: ModelManifest, min_score: float | None = None) -> "PostProcessor":
        """`min_score` overrides the saved threshold."""
        steps = manifest.correction_steps
        corrector = BoundaryCorrector.load(directory, steps) if steps else None
        return cls(manifest.min_score if min_score is None else min_score, corrector)

    def apply(self, text: str, spans: list[Span]) -> list[Span]:
        """Apply the threshold, then boundary correction."""
        spans = filter_by_score(spans, self.min_score or 0)
        return self.corrector.apply(text, spans) if self.corrector else spans

    def correct_candidates(self, text: str, candidates: list[Span]) -> list[Span]:
        """Apply boundary correction, which can make two candidates equal, and no threshold."""
        return merge_equal_spans(self.corrector.apply(text, candidates)) if self.corrector else candidates
