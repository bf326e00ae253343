"""Prediction of each distinct text once: a stream repeats popular tweets many times."""

from collections.abc import Callable, Sequence

from healthner.records import Span
from healthner.tagging.chunks import iter_chunks

# Enough text to batch by length, and little enough to bound memory.
_CHUNK_CHARACTERS = 500_000
_MAX_CACHED_CHARACTERS = 20_000_000
# The memory of a cache entry, apart from its text.
_ENTRY_OVERHEAD = 100


class PredictionCache:
    def __init__(self, predict: Callable[[list[str]], list[list[Span]]]) -> None:
        self._predict = predict
        self._spans_by_text: dict[str, list[Span]] = {}
        self._size = 0

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        """Return a new list of spans for each text, and predict only the texts that are not cached."""
        if self._size > _MAX_CACHED_CHARACTERS:
            self._spans_by_text, self._size = {}, 0
        new_texts = [text for text in dict.fromkeys(texts) if text not in self._spans_by_text]
        for chunk in iter_chunks(new_texts, str, _CHUNK_CHARACTERS):
            self._spans_by_text.update(zip(chunk, self._predict(chunk), strict=True))
        self._size += sum(map(len, new_texts)) + _ENTRY_OVERHEAD * len(new_texts)
        return [list(self._spans_by_text[text]) for text in texts]
