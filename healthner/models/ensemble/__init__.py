"""The system `ensemble`: trained models that run cheapest first, until a text's spans are certain."""

from collections.abc import Sequence

from healthner.models.base import Learner
from healthner.models.ensemble.predictor import load_predictor
from healthner.models.options import EnsembleOptions
from healthner.records import Record, collect_labels

__all__ = ["create_learner", "load_predictor"]


def create_learner(system: str, options: EnsembleOptions, records: Sequence[Record]) -> Learner:
    # Imported here, since tagging needs neither SciPy nor the scorer.
    from healthner.models.ensemble.learner import EnsembleLearner

    return EnsembleLearner(options, collect_labels(records))
