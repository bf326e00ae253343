"""Reading of gold records and predictions, and their alignment by id."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from healthner.corpora.opened_source import Source
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import DataMismatchError, InvalidDataError
from healthner.formats.label_mapper import check_label_spellings
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.records import Record, Span, collect_labels
from healthner.scoring.metrics import AlignedPrediction

_GOLD_POLICY = ValidationPolicy(require_text=False, require_labels=True, require_unique_ids=True)
_PREDICTION_POLICY = ValidationPolicy(
    require_text=False, require_labels=True, strict_tags=True, accept_predictions=True
)


class ScoringReader:
    """Reads both sides with one LabelMapper, so that a label option may name a label that only one side has."""

    def __init__(self, options: ReadOptions, split: str | None) -> None:
        self._split, self.diagnostics = split, Diagnostics()
        self._gold_reader = RecordReader(options, _GOLD_POLICY, self.diagnostics)
        # The column, format and config options describe the gold.
        self._prediction_reader = RecordReader(
            ReadOptions(encoding=options.encoding), _PREDICTION_POLICY, self.diagnostics
        )
        self._prediction_reader.label_mapper = self._gold_reader.label_mapper

    def read_runs(
        self, gold: Source, predictions: Sequence[Source]
    ) -> tuple[list[Record], list[list[AlignedPrediction]]]:
        """Return the gold records, and their alignment with each of `predictions`."""
        gold.check_split(self._split, predictions)
        if not (records := list(gold.read(self._gold_reader, self._split))):
            raise InvalidDataError(f"{gold.name} contains no labelled tweets.\nCheck the file.")
        runs = [self.read_predictions(records, source) for source in predictions]
        self._gold_reader.label_mapper.check_labels()
        return records, runs

    def read_predictions(self, gold: Sequence[Record], source: Source) -> list[AlignedPrediction]:
        self._prediction_reader.policy = replace(_PREDICTION_POLICY, positional_ids=[record.id for record in gold])
        run = align_predictions(gold, source.read(self._prediction_reader, self._split), self.diagnostics)
        check_label_spellings({span.label for item in run for span in item.predicted}.union(collect_labels(gold)))
        return run


def align_predictions(
    gold: Iterable[Record], predicted: Iterable[Record], diagnostics: Diagnostics
) -> list[AlignedPrediction]:
    """Join by id. A gold tweet with no prediction gets no spans, and predictions for unknown ids are counted."""
    aligned = {record.id: AlignedPrediction(record, []) for record in gold}
    has_known_id, unknown_ids = False, set()
    is_mention_table = all(prediction.gold.text is None for prediction in aligned.values())
    for record in predicted:
        if not (prediction := aligned.get(record.id)):
            unknown_ids.add(record.id)
            # A gold table of mentions omits the tweets that have none, so these spans are false positives.
            if is_mention_table:
                aligned[record.id] = AlignedPrediction(Record(record.id, None, []), list(record.spans))
            continue
        has_known_id |= record.id not in unknown_ids
        gold_text = prediction.gold.text
        if record.text is not None and gold_text is not None and record.text.rstrip() != gold_text.rstrip():
            raise DataMismatchError(
                f"Tweet {record.id} has different texts in the gold and in the predictions, so offsets cannot be "
                "compared.\nPredict on the gold file itself."
            )
        prediction.predicted += (_trim_pipeline_entity(span, gold_text or "") for span in record.spans)
    if unknown_ids and not has_known_id:
        message = f"No predicted id, such as {min(unknown_ids)}, is in the gold.\nCheck the two files, and --split."
        raise DataMismatchError(message)
    diagnostics[Diagnostic.UNKNOWN_PREDICTED_ID] += len(unknown_ids)
    for prediction in aligned.values():
        if prediction.predicted[1:]:  # several rows may have one id
            prediction.predicted = sorted(set(prediction.predicted))
    return list(aligned.values())


def _trim_pipeline_entity(span: Span, text: str) -> Span:
    """With SentencePiece, the pipeline's offsets include the space before a word. Other offsets count as they are."""
    mention = text[span.start : span.end]
    is_trimmed = span.extra and "word" in span.extra and mention.strip()
    return replace(span, start=span.start + len(mention) - len(mention.lstrip())) if is_trimmed else span
