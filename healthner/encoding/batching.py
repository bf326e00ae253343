"""Batching and padding of sequences."""

from collections.abc import Iterator, Sequence

import numpy as np

# The label of a position that the loss ignores.
IGNORE_INDEX = -100


def batch_by_length(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Yield batches of indices, by descending length. Each has at most `max_tokens` tokens after padding."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        batch_size = max(1, max_tokens // max(1, lengths[order[start]]))
        yield order[start : start + batch_size]
        start += batch_size


def pad_sequences(sequences: Sequence[Sequence[int]], value: int, multiple: int = 1) -> np.ndarray:
    """Pad with `value` to a common non-zero length that is divisible by `multiple`."""
    padded_length = -(-max(1, *map(len, sequences)) // multiple) * multiple
    padded = np.full((len(sequences), padded_length), value, np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded
