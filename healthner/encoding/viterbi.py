"""Batched Viterbi decoding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from healthner.text.tag_schemes import Scheme, can_end_sequence, can_start_sequence, detect_scheme, is_valid_transition

_FORBIDDEN_SCORE = -1e9
_MAX_BATCH_ELEMENTS = 1 << 22


@dataclass(frozen=True)
class Transitions:
    """The scores of moving from one tag (row of `matrix`) to the next (column), and of a sequence's first and last."""

    matrix: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def __add__(self, other: "Transitions") -> "Transitions":
        return Transitions(self.matrix + other.matrix, self.start + other.start, self.end + other.end)


def build_constraints(tags: Sequence[str], scheme: Scheme | None = None) -> Transitions:
    """Return transitions that score 0 where the scheme of `tags` allows them, and a large negative value elsewhere."""
    scheme = scheme or detect_scheme([tags])
    masks = (
        [[is_valid_transition(previous_tag, tag, scheme) for tag in tags] for previous_tag in tags],
        [can_start_sequence(tag, scheme) for tag in tags],
        [can_end_sequence(tag, scheme) for tag in tags],
    )
    return Transitions(*(np.where(np.array(mask), 0, _FORBIDDEN_SCORE).astype(np.float32) for mask in masks))


def decode_viterbi(logits: Sequence[np.ndarray], transitions: Transitions) -> list[np.ndarray]:
    """Return the best path for each array of shape (tokens, tags). Sequences of similar length share a batch."""
    paths = [np.zeros(0, np.intp)] * len(logits)
    pending = sorted((index for index, rows in enumerate(logits) if len(rows)), key=lambda index: -len(logits[index]))
    tag_count = len(transitions.start)
    while pending:
        batch_size = max(1, _MAX_BATCH_ELEMENTS // (tag_count * max(tag_count, len(logits[pending[0]]))))
        batch, pending = pending[:batch_size], pending[batch_size:]
        for index, path in zip(batch, _decode_batch([logits[index] for index in batch], transitions), strict=True):
            paths[index] = path
    return paths


def _decode_batch(logits: list[np.ndarray], transitions: Transitions) -> list[np.ndarray]:
    """`logits` must be sorted by descending length."""
    lengths = np.array([len(rows) for rows in logits])
    padded = np.zeros((lengths[0], len(logits), len(transitions.start)), np.float32)
    for column, rows in enumerate(logits):
        padded[: len(rows), column] = rows
    # At each position, only the first `active_counts[position]` sequences have a token.
    active_counts = np.searchsorted(-lengths, -np.arange(lengths[0]), side="left")
    best_scores = padded[0].astype(np.float64) + transitions.start
    backpointers = np.zeros(padded.shape, np.int16)
    incoming_scores = transitions.matrix.T
    for position in range(1, lengths[0]):
        count = active_counts[position]
        candidates = best_scores[:count, None, :] + incoming_scores
        backpointers[position, :count] = candidates.argmax(axis=2)
        best_scores[:count] = candidates.max(axis=2) + padded[position, :count]
    paths = np.zeros((lengths[0], len(logits)), np.intp)
    tag_ids = (best_scores + transitions.end).argmax(axis=1)
    for position in range(lengths[0] - 1, -1, -1):
        count = active_counts[position]
        paths[position, :count] = tag_ids[:count]
        tag_ids[:count] = backpointers[position, np.arange(count), tag_ids[:count]]
    return [paths[:length, column] for column, length in enumerate(lengths)]
