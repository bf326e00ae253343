"""The data for continued training, which must not make a tagger forget what the new tweets do not teach."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from healthner.corpora.sources import read_sample_records
from healthner.corpora.splits import Corpus, filter_unseen_records
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.formats.label_mapper import check_label_spellings
from healthner.models.loading import SavedModel
from healthner.records import Record, Span, collect_labels, filter_by_score
from healthner.training.data_mixing import MixingOptions, TrainingSet, build_training_set

logger = logging.getLogger(__name__)

_REPLAY_COUNT = 400

_Predict = Callable[[Sequence[Record]], list[list[Span]]]


def find_unannotated_labels(corpus: Corpus, parent: SavedModel) -> list[str]:
    """Return the labels of `parent` that no split has."""
    data_labels = collect_labels(record for split in (corpus.train, *corpus.held_out.values()) for record in split)
    check_label_spellings([*data_labels, *parent.manifest.labels])
    if labels := [label for label in parent.manifest.labels if label not in data_labels]:
        message = (
            "The data has no %s. The model keeps these labels, which are not scored; --reset_classifier drops them."
        )
        logger.info(message, ", ".join(labels))
    return labels


def build_continued_training_set(corpus: Corpus, parent: SavedModel, options: MixingOptions, seed: int) -> TrainingSet:
    """Add the parent's spans of the corpus's unannotated labels, and tweets to replay."""
    predictor, min_score = parent.load_predictor("auto"), parent.manifest.min_score

    def predict_spans(records: Sequence[Record]) -> list[list[Span]]:
        predictions = predictor.predict([record.text_or_empty for record in records])
        return [[Span(s.start, s.end, s.label) for s in filter_by_score(spans, min_score)] for spans in predictions]

    # The sample is English.
    is_english = parent.manifest.run.dataset.language in (None, "en")
    replayed = _label_sample(corpus, predict_spans) if is_english else []
    completed = _complete_spans(corpus, predict_spans) if corpus.unannotated_labels else corpus
    return build_training_set(completed, options, seed, replayed)


def _label_sample(corpus: Corpus, predict_spans: _Predict) -> list[Record]:
    unseen = filter_unseen_records(read_sample_records(), corpus)
    sampled = random.Random(0).sample(unseen, min(len(unseen), _REPLAY_COUNT))
    pairs = zip(sampled, predict_spans(sampled), strict=True)
    return [Record(f"replay-{record.id}", record.text, spans) for record, spans in pairs]


def _complete_spans(corpus: Corpus, predict_spans: _Predict) -> Corpus:
    train, diagnostics = [], Diagnostics(corpus.diagnostics)
    for record, spans in zip(corpus.train, predict_spans(corpus.train), strict=True):
        added = [s for s in spans if s.label in corpus.unannotated_labels and not any(map(s.overlaps, record.spans))]
        diagnostics[Diagnostic.COMPLETED_SPAN] += len(added)
        train.append(replace(record, entities=sorted(record.spans + added)))
    return replace(corpus, train=train, diagnostics=diagnostics)
