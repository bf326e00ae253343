"""Decoding at word level, for a model that was trained on the first subword of each word."""

from collections.abc import Sequence

import numpy as np
import regex

from healthner.encoding.decoder import Decoder
from healthner.records import Span
from healthner.storage.model_manifest import WordDecoding
from healthner.text.tag_schemes import Offsets

# In the scripts that put no spaces between words, each subword is a word.
_WORD_CHARACTER = r"(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}]"
# Matches at the start of a subword that continues the adjacent one. The tokenizer's word ids would not do, since
# SentencePiece attaches punctuation to words, and WordPiece splits handles and links. JavaScript uses it too.
CONTINUATION_PATTERN = "|".join(
    (
        rf"(?<={_WORD_CHARACTER}){_WORD_CHARACTER}",
        # After a word-start marker on its own.
        r"(?<= )\S",
        r"(?<=(?<![A-Za-z0-9_])@[A-Za-z0-9_]{0,30})[A-Za-z0-9_]",
        r"(?<=https?)://|(?<=https?:)/|(?<=https?:/\S{0,200})\S",
    )
)
_CONTINUATION = regex.compile(CONTINUATION_PATTERN)


class WordDecoder(Decoder):
    def __init__(self, tags: Sequence[str], config: WordDecoding) -> None:
        super().__init__(tags, scheme=config.scheme)
        self._pools_subwords = config.pools_subwords

    def decode(
        self, texts: Sequence[str], offsets: Sequence[Offsets], logits: Sequence[np.ndarray]
    ) -> list[list[Span]]:
        return super().decode(texts, *self._convert_to_words(texts, offsets, logits))

    def find_candidates(
        self, texts: Sequence[str], offsets: Sequence[Offsets], logits: Sequence[np.ndarray]
    ) -> list[list[Span]]:
        return super().find_candidates(texts, *self._convert_to_words(texts, offsets, logits))

    def _convert_to_words(
        self, texts: Sequence[str], offsets: Sequence[Offsets], logits: Sequence[np.ndarray]
    ) -> tuple[list[Offsets], list[np.ndarray]]:
        groups = list(map(group_subwords, texts, offsets))
        word_logits = [
            self._pool_subwords(rows, first_subwords) if self._pools_subwords and len(rows) else rows[first_subwords]
            for rows, (_, first_subwords) in zip(logits, groups, strict=True)
        ]
        return [words for words, _ in groups], word_logits

    def _pool_subwords(self, logits: np.ndarray, first_subwords: list[int]) -> np.ndarray:
        """Lower the first subword's probability of being in a mention to the mean of the word's, if that is less."""
        weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
        inside, outside = weights @ self._is_entity_tag, weights @ ~self._is_entity_tag
        # The ratio of the two sums over a word is the odds of its mean probability.
        sums = [np.add.reduceat(side / (inside + outside), first_subwords) for side in (inside, outside)]
        shifts = np.log(sums[0] / sums[1]) - np.log(inside / outside)[first_subwords]
        return np.asarray(logits[first_subwords] + np.outer(shifts.clip(max=0), self._is_entity_tag), np.float32)


def group_subwords(text: str, subwords: Offsets) -> tuple[Offsets, list[int]]:
    """Return the offsets of the words, and the index of each one's first subword."""
    words: list[tuple[int, int]] = []
    first_subwords = []
    for index, (start, end) in enumerate(subwords):
        if words and (start < words[-1][1] or (start == words[-1][1] and _CONTINUATION.match(text, start))):
            words[-1] = (words[-1][0], end)
        else:
            words.append((start, end))
            first_subwords.append(index)
    return words, first_subwords
