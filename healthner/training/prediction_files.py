"""A run's predictions for each split. They include the gold spans, so that runs can be compared without the corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from healthner.corpora.sources import iter_records
from healthner.errors import SourceNotFoundError
from healthner.formats.writer import write_file
from healthner.records import Record, Span
from healthner.scoring.metrics import AlignedPrediction

SCORES_FILE = "scores.json"
# Appended to a split's name, for its predictions before boundary correction.
UNCORRECTED_SUFFIX = "_unrepaired"


def get_predictions_path(directory: Path, split: str) -> Path:
    return directory / f"predictions_{split}.jsonl"


def list_prediction_names(splits: Iterable[str], has_correction: bool) -> list[str]:
    suffixes = ("", UNCORRECTED_SUFFIX) if has_correction else ("",)
    return [get_predictions_path(Path(), split + suffix).name for split in splits for suffix in suffixes]


def write_predictions(directory: Path, split: str, predictions: Sequence[AlignedPrediction]) -> None:
    write_file(get_predictions_path(directory, split), map(_to_record, predictions))


def _to_record(prediction: AlignedPrediction) -> Record:
    gold = prediction.gold
    meta = {} if gold.entities is None else {"gold": [[span.start, span.end, span.label] for span in gold.spans]}
    return Record(gold.id, gold.text, prediction.predicted, meta)


def read_predictions(directory: Path, split: str) -> list[AlignedPrediction]:
    """Return the predictions for the labelled tweets of `split`."""
    path = get_predictions_path(directory, split)
    predictions = [
        AlignedPrediction(Record(record.id, record.text, [Span(*span) for span in record.meta["gold"]]), record.spans)
        for record in (iter_records(path) if path.exists() else ())
        if "gold" in record.meta
    ]
    if not predictions:
        raise SourceNotFoundError(f"{directory} has no scored predictions for {split}.\nChoose another --split.")
    return predictions
