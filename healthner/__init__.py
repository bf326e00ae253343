"""Find diseases, symptoms, drugs and vaccines in tweets."""

import importlib
import logging
from typing import TYPE_CHECKING

from healthner.errors import HealthnerError
from healthner.records import Record, Span

__version__ = "0.1.0"
__all__ = [
    "HealthnerError",
    "Record",
    "Span",
    "Tagger",
    "build_ensemble",
    "count_mentions",
    "enrich_records",
    "generate_instances",
    "load_metric",
    "read_records",
    "sample_records",
    "score_predictions",
    "tag_files",
    "train_model",
    "write_records",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

# Each name's module is imported on first access, so that `import healthner` loads no third-party package.
_LAZY_EXPORTS = {
    "Tagger": "tagging.tagger",
    "build_ensemble": "training.pipeline",
    "count_mentions": "trends.pipeline",
    "enrich_records": "enrichment.pipeline",
    "generate_instances": "augmentation.pipeline",
    "load_metric": "scoring.pipeline",
    "read_records": "corpora.conversion",
    "sample_records": "review.pipeline",
    "score_predictions": "scoring.pipeline",
    "tag_files": "tagging.batch_job",
    "train_model": "training.pipeline",
    "write_records": "corpora.conversion",
}

if TYPE_CHECKING:
    from healthner.augmentation.pipeline import generate_instances
    from healthner.corpora.conversion import read_records, write_records
    from healthner.enrichment.pipeline import enrich_records
    from healthner.review.pipeline import sample_records
    from healthner.scoring.pipeline import load_metric, score_predictions
    from healthner.tagging.batch_job import tag_files
    from healthner.tagging.tagger import Tagger
    from healthner.training.pipeline import build_ensemble, train_model
    from healthner.trends.pipeline import count_mentions
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY_EXPORTS[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
