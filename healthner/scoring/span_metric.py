"""The span scores as an `evaluate` metric. `evaluate.load` parses this file, and needs one module on each line."""

from collections.abc import Iterable
from typing import Any

import datasets
import evaluate

from healthner.records import REQUIRED_SPAN_FIELDS, Span
from healthner.scoring.matching import score_spans
from healthner.storage.serialization import serialize_value

_SPAN_FEATURES = {name: datasets.Value("string" if name == "label" else "int64") for name in REQUIRED_SPAN_FIELDS}
_SpanRows = list[list[dict]]


class SpanMetric(evaluate.Metric):
    """Strict and overlap scores of character spans."""

    def _info(self) -> evaluate.MetricInfo:
        spans = datasets.List(_SPAN_FEATURES)
        return evaluate.MetricInfo(
            description="Strict and overlap precision, recall and F1 of character spans, micro and by label.",
            citation="",
            inputs_description="For each text, a list of spans: dicts of start, end and label, objects with those "
            "attributes, or the output of the token-classification pipeline with an aggregation strategy.",
            features=datasets.Features({"predictions": spans, "references": spans}),
        )

    def add_batch(self, *, predictions: Iterable[Iterable[Any]], references: Iterable[Iterable[Any]]) -> None:
        """Add the spans of several texts."""
        super().add_batch(predictions=list(map(_to_rows, predictions)), references=list(map(_to_rows, references)))

    def add(self, *, prediction: Iterable[Any], reference: Iterable[Any]) -> None:
        """Add the spans of one text."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, predictions: _SpanRows, references: _SpanRows) -> dict:
        gold, predicted = ([[Span(**row) for row in rows] for rows in side] for side in (references, predictions))
        return serialize_value(score_spans(gold, predicted))


def _to_rows(spans: Iterable[Any]) -> list[dict]:
    return list(map(_to_row, spans))


def _to_row(span: Any) -> dict:
    item = span if isinstance(span, dict) else {name: getattr(span, name, None) for name in REQUIRED_SPAN_FIELDS}
    row = {"start": item.get("start"), "end": item.get("end"), "label": item.get("label") or item.get("entity_group")}
    if None in row.values():
        raise ValueError(
            f"A span lacks start, end or label: {span!r}. Pass a list of spans for each text, and give the pipeline "
            "an aggregation_strategy."
        )
    return row
