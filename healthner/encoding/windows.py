"""Texts to overlapping windows of subword ids, and the windows' logits back to spans."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from healthner.diagnostics import Diagnostics
from healthner.encoding.batching import IGNORE_INDEX
from healthner.encoding.decoder import Decoder
from healthner.records import Record, Span
from healthner.text.masking import get_masked_spans
from healthner.text.tag_schemes import Offsets, detect_scheme, encode_spans

# Takes windows of subword ids, and returns an array of shape (subwords, outputs) for each.
Backend = Callable[[Sequence[list[int]]], Sequence[np.ndarray]]


@dataclass
class WindowedBatch:
    texts: Sequence[str]
    offsets: list[Offsets]
    windows: list[list[int]]
    # The index of each window's first subword in its text.
    window_starts: list[int]
    # For each text, the (window index, rows) pairs that cover its subwords exactly once.
    window_slices: list[list[tuple[int, slice]]]

    def merge_window_logits(self, window_logits: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return one array for each text."""
        parts = ([window_logits[index][rows] for index, rows in slices] for slices in self.window_slices)
        return [arrays[0] if len(arrays) == 1 else np.concatenate(arrays) for arrays in parts]

    def decode(self, window_logits: Sequence[np.ndarray], decoder: Decoder) -> list[list[Span]]:
        """Merge the windows before decoding, so that no span is truncated or duplicated at a window boundary."""
        return decoder.decode(self.texts, self.offsets, self.merge_window_logits(window_logits))


class WindowEncoder:
    def __init__(self, tokenizer: Tokenizer, max_length: int) -> None:
        self.tokenizer, self.max_length = tokenizer, max_length
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "</s>" in a tweet is ordinary text
        probe = tokenizer.encode("a")
        content_indices = [index for index, is_special in enumerate(probe.special_tokens_mask) if not is_special]
        self.prefix_ids, self.suffix_ids = probe.ids[: content_indices[0]], probe.ids[content_indices[-1] + 1 :]
        self.content_length = max_length - len(self.prefix_ids) - len(self.suffix_ids)

    def encode(self, texts: Sequence[str]) -> WindowedBatch:
        batch = WindowedBatch(texts, [], [], [], [])
        prefix_length = len(self.prefix_ids)
        for encoding in self.tokenizer.encode_batch(list(texts), add_special_tokens=False):
            ids, slices = encoding.ids, []
            for start, low, high in self._iter_windows(len(ids)):
                slices.append((len(batch.windows), slice(low - start + prefix_length, high - start + prefix_length)))
                batch.windows.append([*self.prefix_ids, *ids[start : start + self.content_length], *self.suffix_ids])
                batch.window_starts.append(start)
            batch.offsets.append(encoding.offsets)
            batch.window_slices.append(slices)
        return batch

    def _iter_windows(self, length: int) -> Iterator[tuple[int, int, int]]:
        """Yield each window's start, and the range of subwords for which it has more context than any other."""
        size = self.content_length
        starts = [*range(0, length - size, size * 3 // 4), max(0, length - size)]
        boundaries = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
        return zip(starts, boundaries, boundaries[1:], strict=False)

    def split_into_windows(self, batch: WindowedBatch, values: Sequence[Sequence[int]]) -> list[list[int]]:
        """Distribute `values`, one for each subword of each text, over the windows. Special tokens get IGNORE_INDEX."""
        return [
            [IGNORE_INDEX] * len(self.prefix_ids)
            + list(text_values[batch.window_starts[index] : batch.window_starts[index] + self.content_length])
            + [IGNORE_INDEX] * len(self.suffix_ids)
            for text_values, slices in zip(values, batch.window_slices, strict=True)
            for index, _ in slices
        ]

    def predict(self, texts: Sequence[str], backend: Backend, decoder: Decoder) -> list[list[Span]]:
        batch = self.encode(texts)
        return batch.decode(backend(batch.windows), decoder)

    def find_candidates(self, texts: Sequence[str], backend: Backend, decoder: Decoder) -> list[list[Span]]:
        batch = self.encode(texts)
        return decoder.find_candidates(texts, batch.offsets, batch.merge_window_logits(backend(batch.windows)))


def encode_tag_ids(
    records: Sequence[Record], offsets: Sequence[Offsets], tags: Sequence[str], diagnostics: Diagnostics | None = None
) -> list[list[int]]:
    """A token of a masked span gets IGNORE_INDEX.

    A label that `tags` lacks becomes O. It can only occur in a held-out split, where it is scored as missed.
    """
    tag_ids, scheme = {tag: index for index, tag in enumerate(tags)}, detect_scheme([tags])
    sequences = []
    for record, record_offsets in zip(records, offsets, strict=True):
        ids = [tag_ids.get(tag, 0) for tag in encode_spans(record_offsets, record.spans, scheme, diagnostics)]
        for span in get_masked_spans(record):
            for index, (start, end) in enumerate(record_offsets):
                if start < span.end and span.start < end and not ids[index]:
                    ids[index] = IGNORE_INDEX
        sequences.append(ids)
    return sequences
