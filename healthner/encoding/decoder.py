"""Decoding of tag logits into spans."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from healthner.encoding.marginals import compute_span_marginals
from healthner.encoding.viterbi import Transitions, build_constraints, decode_viterbi
from healthner.records import Span, merge_equal_spans
from healthner.text.normalization import HTML_ESCAPES
from healthner.text.tag_schemes import Offsets, Scheme, iter_tag_spans

Decoding = Literal["viterbi", "argmax"]

# A span with a lower probability is not a candidate.
MIN_CANDIDATE_PROBABILITY = 0.005
_INVISIBLE_CATEGORIES = ("Zs", "Zl", "Zp", "Cc", "Cf")


class Decoder:
    """Subtracts `logit_biases`, then decodes. Without `transitions`, Viterbi uses the constraints of `scheme`."""

    def __init__(
        self,
        tags: Sequence[str],
        decoding: Decoding = "viterbi",
        logit_biases: Sequence[float] | float = 0,
        transitions: Transitions | None = None,
        scheme: Scheme | None = None,
    ) -> None:
        self.tags, self.decoding, self.logit_biases = list(tags), decoding, np.asarray(logit_biases, np.float32)
        self._has_learned_transitions = transitions is not None
        self.constraints, self._is_entity_tag = build_constraints(tags, scheme), np.array(tags) != "O"
        self._transitions = transitions or self.constraints

    def decode(
        self, texts: Sequence[str], offsets: Sequence[Offsets], logits: Sequence[np.ndarray]
    ) -> list[list[Span]]:
        if not texts:
            return []
        bounds = np.cumsum([0, *map(len, logits)])
        flat_logits = np.concatenate(logits) - self.logit_biases
        path = self._find_best_path(flat_logits, bounds)
        # The tokens whose tag is not O, over all texts.
        tagged = np.flatnonzero(self._is_entity_tag[path])
        exponents = np.exp(flat_logits[tagged] - flat_logits[tagged].max(axis=1, keepdims=True))
        probabilities = (exponents[np.arange(len(tagged)), path[tagged]] / exponents.sum(axis=1)).tolist()
        tags, token_indices = [self.tags[tag_id] for tag_id in path[tagged].tolist()], tagged.tolist()
        ranges = pairwise(np.searchsorted(tagged, bounds).tolist())
        spans: list[list[Span]] = []
        for text, text_offsets, first_token, (low, high) in zip(texts, offsets, bounds.tolist(), ranges, strict=False):
            if low == high:
                spans.append([])
                continue
            indices = [index - first_token for index in token_indices[low:high]]
            spans.append(_build_spans(text, text_offsets, indices, tags[low:high], probabilities[low:high]))
        return spans

    def find_candidates(
        self, texts: Sequence[str], offsets: Sequence[Offsets], logits: Sequence[np.ndarray]
    ) -> list[list[Span]]:
        """Return each text's possible spans, which may overlap. The score of each is its marginal probability."""
        if not texts:
            return []
        bounds, transitions = np.cumsum([0, *map(len, logits)]), self._transitions + self.constraints
        marginals = compute_span_marginals(
            np.concatenate(logits) - self.logit_biases, bounds, transitions, self.tags, MIN_CANDIDATE_PROBABILITY
        )
        text_indices = np.searchsorted(bounds, marginals.first_tokens, side="right") - 1
        first_tokens, last_tokens = (tokens - bounds[text_indices] for tokens in marginals[:2])
        columns = (text_indices, first_tokens, last_tokens, marginals.last_tag_ids, marginals.probabilities)
        candidates: list[list[Span]] = [[] for _ in texts]
        for index, first, last, tag_id, probability in zip(*(column.tolist() for column in columns), strict=True):
            text = texts[index]
            start, end = _locate_span(text, _find_start(text, offsets[index], first), offsets[index][last])
            if start < end:
                candidates[index].append(
                    Span(start, end, self.tags[tag_id][2:], text[start:end], round(probability, 4))
                )
        return list(map(merge_equal_spans, candidates))

    def _find_best_path(self, flat_logits: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        path = flat_logits.argmax(axis=1)
        if self.decoding == "viterbi":
            indices = (
                range(len(bounds) - 1) if self._has_learned_transitions else self._find_invalid_paths(path, bounds)
            )
            slices = [slice(bounds[index], bounds[index + 1]) for index in indices]
            best_paths = decode_viterbi([flat_logits[text_slice] for text_slice in slices], self._transitions)
            for text_slice, best_path in zip(slices, best_paths, strict=True):
                path[text_slice] = best_path
        return path

    def _find_invalid_paths(self, path: np.ndarray, bounds: np.ndarray) -> Sequence[int]:
        """Return the indices of the texts whose argmax path violates a constraint. Any other is the Viterbi path."""
        constraints = self.constraints
        is_non_empty = bounds[1:] > bounds[:-1]
        first_tokens, last_tokens = bounds[:-1][is_non_empty], bounds[1:][is_non_empty] - 1
        is_invalid = constraints.matrix[np.roll(path, 1), path] < 0
        is_invalid[first_tokens] = constraints.start[path[first_tokens]] < 0
        is_invalid[last_tokens] |= constraints.end[path[last_tokens]] < 0
        return np.unique(np.searchsorted(bounds, np.flatnonzero(is_invalid), side="right") - 1).tolist()


def _build_spans(
    text: str, offsets: Offsets, token_indices: list[int], tags: list[str], probabilities: list[float]
) -> list[Span]:
    """`token_indices`, `tags` and `probabilities` describe the tokens whose tag is not O."""
    spans: list[Span] = []
    gaps = (index for index in range(1, len(tags)) if token_indices[index] > token_indices[index - 1] + 1)
    for low, high in pairwise([0, *gaps, len(tags)]):
        for first, stop, label in iter_tag_spans(tags[low:high]):
            first, stop = low + first, low + stop
            # The bytes of one emoji, and a word-start marker on its own, share their offsets with a neighbour.
            start = max(_find_start(text, offsets, token_indices[first]), spans[-1].end if spans else 0)
            start, end = _locate_span(text, start, offsets[token_indices[stop - 1]])
            if start < end:
                score = round(sum(probabilities[first:stop]) / (stop - first), 4)
                spans.append(Span(start, end, label, text[start:end], score))
    return spans


def _find_start(text: str, offsets: Offsets, index: int) -> int:
    """A decoded HTML escape has the offsets of its last character. If it is not decoded, other tokens cover it."""
    start = int(offsets[index][0])
    if text[start : start + 1] != ";" or (index and offsets[index - 1][1] == start):
        return start
    return start - next((len(escape) - 1 for escape in HTML_ESCAPES if text.endswith(escape, 0, start + 1)), 0)


def _locate_span(text: str, start: int, last_token: tuple[int, int]) -> tuple[int, int]:
    """Return the character offsets of the span from `start` through `last_token`."""
    last_start, end = map(int, last_token)
    return _trim_span(text, start, end - _has_trailing_punctuation(text[start:end], text[last_start:end]))


def _has_trailing_punctuation(mention: str, last_subword: str) -> bool:
    """SentencePiece has subwords such as `2.` and `19)`, whose punctuation is not part of `diabetes tipo 2`."""
    mark = last_subword[-1:]
    return last_subword[-2:-1].isdigit() and (mark in ".,:;!?" or (mark == ")" and "(" not in mention))


def _trim_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Exclude whitespace and invisible characters at both ends, and complete a combining sequence."""
    while start < end and unicodedata.category(text[start]) in _INVISIBLE_CATEGORIES:
        start += 1
    while start < end and unicodedata.category(text[end - 1]) in _INVISIBLE_CATEGORIES:
        end -= 1
    while start < end < len(text) and unicodedata.combining(text[end]):
        end += 1
    return start, end
