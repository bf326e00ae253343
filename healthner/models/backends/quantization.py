"""Calibration of a quantized model, and its validation against the full-precision model."""

import logging
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from healthner.corpora.sources import iter_records, read_sample_texts
from healthner.encoding.windows import WindowEncoder
from healthner.models.backends.onnx_backend import OnnxBackend
from healthner.models.backends.onnx_graph import build_graph, can_export
from healthner.scoring.matching import compute_strict_f1

if TYPE_CHECKING:
    from healthner.models.backends.export import ExportableModel

logger = logging.getLogger(__name__)

_CALIBRATION_TEXT_COUNT, _VALIDATION_TEXT_COUNT = 64, 200
# Strict F1 against the full-precision spans. A changed span is about as often a correction as an error.
_MIN_AGREEMENT = 0.93
_RUN_SPLITS = ("development", "test", "train", "validation")


class QuantizationResult(NamedTuple):
    # The serialized ONNX model, or None with a `reason`.
    graph: bytes | None
    reason: str | None = None
    agreement: float | None = None


def encode_calibration_windows(encoder: WindowEncoder) -> list[list[int]]:
    """The texts are built in, so that an export reveals nothing about users' tweets."""
    return encoder.encode(read_sample_texts()[:_CALIBRATION_TEXT_COUNT]).windows


def quantize_model(model: "ExportableModel", word_embeddings: np.ndarray | None) -> QuantizationResult:
    logger.info("Creating this model's quantized ONNX export. Later runs reuse it.")
    torch_backend = model.load_torch_backend()
    config = torch_backend.model.config
    if word_embeddings is None or not can_export(config):
        return QuantizationResult(None, f"there is no int8 graph for this {config.model_type}")
    windows = encode_calibration_windows(model.encoder)
    graph = build_graph(torch_backend.model.eval(), windows, model.encoder.max_length).SerializeToString()
    # Prefer the training run's held-out tweets, which match the model's language and topic.
    files = [file for split in _RUN_SPLITS for file in model.directory.glob(f"predictions_{split}.jsonl")]
    held_out_texts = (record.text_or_empty[:1000] for file in files for record in iter_records(file))
    texts = [*islice(held_out_texts, _VALIDATION_TEXT_COUNT), *read_sample_texts()[_CALIBRATION_TEXT_COUNT:]]
    del texts[_VALIDATION_TEXT_COUNT:]
    expected, actual = model.predict(texts, torch_backend), model.predict(texts, OnnxBackend(graph, word_embeddings))
    agreement = round(compute_strict_f1(expected, actual), 4) if any(expected + actual) else 1.0
    if agreement < _MIN_AGREEMENT:
        reason = f"its int8 spans agree with its full-precision spans at F1 {agreement}, below {_MIN_AGREEMENT}"
        logger.warning("This model runs in full precision: %s.", reason)
        return QuantizationResult(None, reason, agreement)
    return QuantizationResult(graph, agreement=agreement)
