"""A teacher's tag probabilities for a student's subwords. They are cached, since they cost as much as training."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from healthner.encoding.tweet_tokenizer import adapt_tokenizer
from healthner.encoding.windows import WindowedBatch, WindowEncoder
from healthner.models.base import Predictor
from healthner.models.loading import locate_model
from healthner.models.transformer.predictor import TransformerPredictor
from healthner.records import Span
from healthner.storage.atomic import write_atomically
from healthner.storage.cache import get_cache_directory
from healthner.storage.fingerprints import compute_digest
from healthner.storage.manifest import FORMAT_VERSION
from healthner.text.tag_schemes import Offsets, encode_spans, list_tags

TEMPERATURE = 2.0


def encode_one_hot(tag_ids: Sequence[int], tag_count: int) -> np.ndarray:
    return (np.array(tag_ids, int)[:, None] == np.arange(tag_count)).astype(np.float32)


class Teacher:
    def __init__(self, name: str, labels: list[str]) -> None:
        self.saved_model = locate_model(name).match_labels("the teacher", labels)

    @cached_property
    def _predictor(self) -> Predictor:
        return self.saved_model.load_predictor("auto")

    def get_probabilities(self, batch: WindowedBatch) -> list[np.ndarray]:
        """Return an array of shape (subwords, tags) for each text."""
        model = self.saved_model
        key = compute_digest([model.compute_fingerprint(), TEMPERATURE, batch.texts, batch.offsets])
        key += f"-{compute_digest(model.manifest.tags)}" if model.manifest.tags else ""
        if not (path := get_cache_directory() / f"teacher-{FORMAT_VERSION}" / f"{key}.npy").exists():
            with write_atomically(path) as temporary_path:
                np.save(temporary_path, self._compute_probabilities(batch).astype(np.float16))
        return np.split(np.load(path).astype(np.float32), np.cumsum(list(map(len, batch.offsets)))[:-1])

    def _compute_probabilities(self, batch: WindowedBatch) -> np.ndarray:
        """If the teacher has other subwords or tags than the student, derive them from its span probabilities."""
        predictor, texts, tags = self._predictor, batch.texts, list_tags(self.saved_model.manifest.labels)
        if isinstance(predictor, TransformerPredictor) and not self.saved_model.manifest.tags:
            # The student's tokenizer has all of today's normalizers, and the teacher's may lack some.
            encoder = WindowEncoder(adapt_tokenizer(predictor.encoder.tokenizer), predictor.encoder.max_length)
            teacher_batch = encoder.encode(texts)
            if teacher_batch.offsets == batch.offsets:
                logits = np.concatenate(teacher_batch.merge_window_logits(predictor.backend(teacher_batch.windows)))
                return np.asarray(softmax((logits - predictor.decoder.logit_biases) / TEMPERATURE, axis=1))
        candidates = predictor.find_candidates(texts)
        probabilities = np.concatenate(list(map(partial(_sum_tag_probabilities, tags), batch.offsets, candidates)))
        smoothed = probabilities ** (1 / TEMPERATURE)
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _sum_tag_probabilities(tags: list[str], offsets: Offsets, candidates: list[Span]) -> np.ndarray:
    """Add each candidate's probability to its tags. The remainder of each subword's probability is that of O."""
    probabilities = np.zeros((len(offsets), len(tags)), np.float32)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    for span in candidates:
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        for index, tag in enumerate(encode_spans(offsets[first:stop], [span]), first):
            probabilities[index, tags.index(tag)] += span.score or 0
    probabilities[:, 0] = (1 - probabilities.sum(axis=1)).clip(0)
    return probabilities
