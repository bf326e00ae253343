"""Tuning of a saved model for the `transformers` pipeline, which takes the argmax at each subword."""

from collections.abc import Sequence

import numpy as np

from healthner.encoding.decoder import Decoder
from healthner.encoding.windows import WindowedBatch
from healthner.records import Record
from healthner.scoring.matching import compute_strict_f1
from healthner.text.tag_schemes import convert_to_iob2, get_prefix

_BIAS_STEPS = (0, -0.5, 0.5, -1, -1.5, -2, -3)
# Coordinate search first moves all entity prefixes together, then each one alone.
_SEARCH_ORDER = ("BIES", "S", "E", "I", "B")


def tune_logit_biases(
    tags: Sequence[str], gold: Sequence[Record], batch: WindowedBatch, logits: list[np.ndarray]
) -> list[float]:
    """Return a bias for each tag that maximizes the pipeline's F1, mainly by suppressing isolated subwords."""
    decoder, prefixes = Decoder(list(map(convert_to_iob2, tags)), "argmax"), list(map(get_prefix, tags))

    def compute_f1(biases: list[float]) -> float:
        bias_vector = np.array(biases, np.float32)
        predicted = decoder.decode(batch.texts, batch.offsets, [rows + bias_vector for rows in logits])
        return compute_strict_f1((record.spans for record in gold), predicted)

    biases = [0.0] * len(tags)
    for tuned_prefixes in _SEARCH_ORDER:
        candidates = [
            [bias + step if prefix in tuned_prefixes else bias for prefix, bias in zip(prefixes, biases, strict=True)]
            for step in _BIAS_STEPS
        ]
        biases = max(candidates, key=compute_f1)
    return biases
