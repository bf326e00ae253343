"""Evaluation of a trained model: its threshold, its predictions and their scores."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from healthner.corpora.splits import Corpus
from healthner.hub.cards import WIDGET_TEXTS
from healthner.models.postprocessing import PostProcessor
from healthner.models.trainable import TrainableModel
from healthner.records import Span
from healthner.scores import Scores
from healthner.scoring.metrics import AlignedPrediction, score_aligned_predictions
from healthner.scoring.threshold import select_threshold
from healthner.storage.atomic import write_json
from healthner.storage.model_manifest import SplitRole, WidgetExample
from healthner.storage.serialization import serialize_value
from healthner.training.prediction_files import SCORES_FILE, UNCORRECTED_SUFFIX, write_predictions

logger = logging.getLogger(__name__)

Predict = Callable[[Sequence[str]], list[list[Span]]]


@dataclass
class Evaluation:
    # The model's, with the selected threshold.
    post_processor: PostProcessor
    predictions: dict[str, list[AlignedPrediction]]
    # Of the splits that have labels.
    scores: dict[str, Scores]
    split_roles: dict[str, str]

    def write(self, directory: Path) -> None:
        write_json(directory / SCORES_FILE, serialize_value(self.scores))
        for split, predictions in self.predictions.items():
            write_predictions(directory, split, predictions)


def evaluate_model(predict: Predict, post_processor: PostProcessor, corpus: Corpus) -> Evaluation:
    """Evaluate on the held-out splits, or on the training split if there is none."""
    raw_predictions = _predict_splits(predict, corpus)
    if post_processor.min_score is None and corpus.selection_split:
        threshold = select_threshold(_apply_post_processor(post_processor, raw_predictions[corpus.selection_split]))
        post_processor = replace(post_processor, min_score=threshold)
    predictions = {
        split + UNCORRECTED_SUFFIX: raw for split, raw in raw_predictions.items() if post_processor.corrector
    }
    predictions |= {split: _apply_post_processor(post_processor, raw) for split, raw in raw_predictions.items()}
    labelled = {
        split: [item for item in items if item.gold.entities is not None] for split, items in predictions.items()
    }
    scores = {
        split: score_aligned_predictions(items, corpus.info.partial) for split, items in labelled.items() if items
    }
    return Evaluation(
        post_processor, predictions, scores, {split: _get_split_role(split, corpus).value for split in scores}
    )


def _predict_splits(predict: Predict, corpus: Corpus) -> dict[str, list[AlignedPrediction]]:
    predictions = {}
    for split, records in (corpus.held_out or {"train": corpus.train}).items():
        logger.info("Predicting %s", split)
        spans = corpus.select_scored_spans(predict([record.text_or_empty for record in records]))
        predictions[split] = list(map(AlignedPrediction, records, spans))
    items = [item for split_items in predictions.values() for item in split_items]
    if any(item.gold.spans for item in items) and not any(item.predicted for item in items):
        logger.warning("The model finds no mention at all.\nTrain again with half the --learning_rate, or more epochs.")
    return predictions


def _apply_post_processor(
    post_processor: PostProcessor, predictions: list[AlignedPrediction]
) -> list[AlignedPrediction]:
    return [
        replace(item, predicted=post_processor.apply(item.gold.text_or_empty, item.predicted)) for item in predictions
    ]


def _get_split_role(split: str, corpus: Corpus) -> SplitRole:
    if split.endswith(UNCORRECTED_SUFFIX):
        return SplitRole.BEFORE_BOUNDARY_CORRECTION
    if split == "train":
        return SplitRole.TRAINING
    return SplitRole.MODEL_SELECTION if split == corpus.selection_split else SplitRole.TEST


def score_pipeline(model: TrainableModel, corpus: Corpus) -> dict[str, float]:
    """Return the strict F1 of the `transformers` pipeline on each labelled held-out split, if it can run `model`."""
    splits = {} if corpus.unannotated_labels else corpus.labelled_held_out
    scores = {split: model.learner.score_pipeline(records) for split, records in splits.items()}
    return {split: f1 for split, f1 in scores.items() if f1 is not None}


def predict_widget_examples(
    model: TrainableModel, texts: list[str] | None, language: str | None
) -> list[WidgetExample]:
    """The default `texts` are the built-in ones for `language`, or one for each language if it has none."""
    texts = texts or WIDGET_TEXTS.get(language or "") or [examples[0] for examples in WIDGET_TEXTS.values()]
    predictions = map(model.post_processor.apply, texts, model.learner.predict(texts))
    return [
        WidgetExample(text=text, output=[span.to_pipeline_entity() for span in spans])
        for text, spans in zip(texts, predictions, strict=True)
    ]
