"""A saved model's predictions, with the labels of the gold that they are scored against."""

from collections.abc import Iterable
from dataclasses import replace

from healthner.diagnostics import Diagnostics
from healthner.errors import DataMismatchError
from healthner.formats.label_mapper import LabelMapper, check_label_spellings
from healthner.formats.options import ReadOptions
from healthner.models.loading import SavedModel
from healthner.models.registry import EXTERNAL_SYSTEM
from healthner.records import Record, Span, collect_labels
from healthner.training.evaluation import Predict


def load_mapped_predictor(model: SavedModel, options: ReadOptions, gold: Iterable[Record]) -> Predict:
    """Run in full precision, as a training run's evaluation does, and apply the label options to the spans."""
    # A model that healthner trained has the new names already.
    is_external = model.manifest.system == EXTERNAL_SYSTEM
    mapper = LabelMapper(options if is_external else replace(options, rename_labels=None), Diagnostics())
    labels = {span.label for span in mapper.map_spans([Span(0, 1, label) for label in model.manifest.labels])}
    check_label_spellings(labels.union(gold_labels := collect_labels(gold)))
    if gold_labels and labels.isdisjoint(gold_labels):
        raise DataMismatchError(
            f"The model's labels are {', '.join(model.manifest.labels)}, and the data's are {', '.join(gold_labels)}, "
            "so no span could match.\nGive them common names with --rename_labels."
        )
    predictor = model.load_predictor("exact")
    return lambda texts: list(map(mapper.map_spans, predictor.predict(texts)))
