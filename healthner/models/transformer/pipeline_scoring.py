"""The spans and scores of the real `transformers` pipeline, from logits that were computed once."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from healthner.encoding.windows import Backend
from healthner.records import Record, Span
from healthner.scoring.matching import compute_strict_f1

STRATEGIES = ("simple", "first", "max", "average")


class CachingBackend:
    """Runs each distinct window once."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._logits = backend, dict[tuple[int, ...], np.ndarray]()

    def __call__(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        keys = list(map(tuple, windows))
        missing_keys = [key for key in dict.fromkeys(keys) if key not in self._logits]
        self._logits.update(zip(missing_keys, self._backend(list(map(list, missing_keys))), strict=True))
        return [self._logits[key] for key in keys]

    def add_biases(self, biases: np.ndarray) -> None:
        """Call this when `biases` are added to the model's classifier."""
        self._logits = {key: rows + biases for key, rows in self._logits.items()}


def get_default_strategy(tokenizer: Any) -> str:
    """The pipeline knows word boundaries only for WordPiece. For other tokenizers, it splits words at spaces alone."""
    return "first" if getattr(tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None) else "simple"


def score_strategies(
    model: Any, tokenizer: Any, backend: Backend, gold: Sequence[Record], strategies: Sequence[str]
) -> dict[str, float]:
    """Return the pipeline's strict F1 with each aggregation strategy. `backend` replaces its forward pass."""
    from transformers import TokenClassificationPipeline
    from transformers.pipelines import AggregationStrategy

    pipeline = TokenClassificationPipeline(model=model, tokenizer=tokenizer, device=model.device)
    outputs = [next(pipeline.preprocess(record.text_or_empty, is_split_into_words=False)) for record in gold]
    for output, logits in zip(outputs, backend([output["input_ids"][0].tolist() for output in outputs]), strict=True):
        output["logits"] = torch.from_numpy(logits[None])

    def compute_f1(strategy: str) -> float:
        entities = (pipeline.postprocess([output], AggregationStrategy(strategy)) for output in outputs)
        spans = ([Span(item["start"], item["end"], item["entity_group"]) for item in items] for items in entities)
        return round(compute_strict_f1((record.spans for record in gold), spans), 4)

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about the word boundaries
        return {strategy: compute_f1(strategy) for strategy in strategies}
