"""Label Studio's exports: JSON tasks, and the flat rows of JSON-MIN and CSV. Its offsets count code points."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.formats.cells import CellKind, classify_cell, parse_list_cell
from healthner.formats.columns import rename_reserved_columns
from healthner.formats.options import ValidationPolicy
from healthner.formats.rows import WriteContext
from healthner.records import Record, Row, select_enrichment

# Before version 1.0, `annotations` was called `completions`.
_ANNOTATION_KEYS = frozenset({"annotations", "completions"})
_FLAT_KEYS = frozenset({"annotation_id", "annotator", "id"})
_LABELS_KEY = re.compile(r"""["']labels["']\s*:""")


def is_task_export(sample: Sequence[Row]) -> bool:
    return any(
        isinstance(row.get("data"), dict) and not row.keys().isdisjoint({*_ANNOTATION_KEYS, "predictions"})
        for row in sample
    )


def flatten_task(task: Row, policy: ValidationPolicy, diagnostics: Diagnostics) -> list[Row]:
    """Return the task's data with the spans of one annotation: that marked as ground truth, or else the first."""
    row = {"id": task.get("id"), **rename_reserved_columns(task["data"], ("entities",))}
    submitted = task.get("annotations") or task.get("completions") or ()
    annotations = [annotation for annotation in submitted if not annotation.get("was_cancelled")]
    if not annotations and not policy.ignore_labels:
        if submitted or task.get("cancelled_annotations"):
            diagnostics[Diagnostic.SKIPPED_TASK] += 1
            return []
        # An export always has an annotations key, and there a prediction must not pass for a reviewed label.
        if policy.accept_predictions and (policy.require_labels or _ANNOTATION_KEYS.isdisjoint(task)):
            annotations = [prediction for prediction in task.get("predictions") or () if isinstance(prediction, dict)]
        if not annotations:
            diagnostics[Diagnostic.UNANNOTATED_TASK] += 1
            return [] if policy.require_labels else [row]
    if annotations:
        diagnostics[Diagnostic.EXTRA_ANNOTATION] += len(annotations) - 1
        results = max(annotations, key=lambda annotation: bool(annotation.get("ground_truth")))["result"]
        spans = [result for result in results if result.get("type") == "labels"]
        diagnostics[Diagnostic.NON_SPAN_RESULT] += len(results) - len(spans)
        row["entities"] = [
            result["value"] | {"score": result.get("score")} | select_enrichment(result.get("meta")) for result in spans
        ]
    return [row]


def is_flat_export(sample: Sequence[Row]) -> bool:
    """A file for doccano keeps these keys too, but has spans in another notation."""
    rows = [row for row in sample if _FLAT_KEYS.issubset(row)]
    cells = (row.get(key) for row in rows for key in ("entities", "label"))
    return bool(rows) and all(is_control(cell) or classify_cell(cell) is not CellKind.SPANS for cell in cells)


def is_control(cell: object) -> bool:
    """Return whether `cell` has the spans of a Labels control, which may have any name."""
    return classify_cell(cell) is CellKind.SPANS and bool(_LABELS_KEY.search(str(cell)))


def convert_flat_row(row: Row, task_ids: set[object], policy: ValidationPolicy, diagnostics: Diagnostics) -> list[Row]:
    """A flat export has a row for each annotation, and omits a control that has no span. `task_ids` accumulates."""
    if classify_cell(row.get("annotation_id")) is CellKind.MISSING:
        diagnostics[Diagnostic.UNANNOTATED_TASK] += 1
        return [] if policy.require_labels else [row]
    if row["id"] in task_ids:
        diagnostics[Diagnostic.EXTRA_ANNOTATION] += 1
        return []
    task_ids.add(row["id"])
    controls = [key for key, cell in row.items() if is_control(cell)]
    entities = [item for key in controls for item in parse_list_cell(row[key])]
    return [{key: cell for key, cell in row.items() if key not in controls} | {"entities": entities}]


def iter_tasks(records: Iterable[Record], context: WriteContext) -> Iterator[Row]:
    """A model's spans, which have scores, become `predictions`: a task with `annotations` is not queued for review."""
    records, leading_records = iter(records), []
    is_prediction = context.is_prediction
    for record in () if is_prediction else records:  # a record with no span is of the same kind as its neighbours
        leading_records.append(record)
        if record.entities:
            is_prediction = record.entities[0].score is not None
            break
    for record in chain(leading_records, records):
        if record.entities and not context.is_prediction:
            is_prediction = record.entities[0].score is not None
        yield _to_task(record, "predictions" if is_prediction and record.entities is not None else "annotations")


def _to_task(record: Record, key: str) -> Row:
    results = [
        {
            "id": f"span-{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": span.start, "end": span.end, "text": record.get_mention(span), "labels": [span.label]},
            **({} if span.score is None else {"score": span.score}),
            **({"meta": attributes} if (attributes := select_enrichment(span.extra)) else {}),
        }
        for number, span in enumerate(record.spans, 1)
    ]
    data = {**rename_reserved_columns(record.meta, ("id", "text")), "id": record.id, "text": record.text}
    return {"data": data, key: [] if record.entities is None else [{"result": results}]}
