"""The output of `prodigy db-out`: a row for each annotator's answer to each task."""

from collections.abc import Sequence

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.records import Row

_ANSWERS = ("accept", "reject", "ignore")


def is_export(sample: Sequence[Row]) -> bool:
    return any(row.get("answer") in _ANSWERS and ("spans" in row or "_input_hash" in row) for row in sample)


def convert_row(row: Row, task_hashes: set[object], diagnostics: Diagnostics) -> list[Row]:
    """Keep the first accepted answer to each task. `task_hashes` accumulates."""
    if row.get("answer") != "accept":
        diagnostics[Diagnostic.SKIPPED_TASK] += 1
        return []
    if (task_hash := row.get("_task_hash")) is not None and task_hash in task_hashes:
        diagnostics[Diagnostic.EXTRA_ANNOTATION] += 1
        return []
    task_hashes.add(task_hash)
    return [row | {"spans": row.get("spans") or []}]
