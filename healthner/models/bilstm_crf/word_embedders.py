"""A word embedding table, and a character CNN."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from healthner.encoding.batching import pad_sequences
from healthner.errors import InvalidDataError, InvalidRowError
from healthner.models.bilstm_crf.network import Embedder
from healthner.text.normalization import fold_case_and_accents

_MAX_VECTOR_COUNT = 500_000  # such files are sorted by descending frequency
_MAX_WORD_LENGTH = 24
_WORD_DROPOUT = 0.1
_PADDING_ID, _UNKNOWN_ID, _WORD_START_ID, _WORD_END_ID = _SPECIAL_IDS = range(4)


def read_word_vectors(path: Path) -> tuple[list[str], Tensor]:
    """Read the text format of word2vec, fastText or GloVe."""
    from healthner.formats.input_file import open_input

    vectors: dict[str, np.ndarray] = {}
    size = 0
    with open_input(path) as file:
        for line_number, line in enumerate(islice(file.iter_unchecked_lines(), _MAX_VECTOR_COUNT + 1), 1):
            cells = line.rstrip().split(" ")
            if not line.strip() or (line_number == 1 and len(cells) == 2 and cells[0].isdigit()):
                continue
            size = size or len(cells) - 1
            try:
                if len(cells) <= size or not size:
                    raise ValueError
                vectors.setdefault(" ".join(cells[:-size]), np.array(cells[-size:], np.float32))
            except ValueError:
                problem = "this is not a word followed by its vector.\nPass vectors in text format, not binary."
                raise InvalidRowError(problem, path, line_number) from None
    if not vectors:
        raise InvalidDataError(f"{path} contains no vectors.\nCheck --word_vectors.")
    return list(vectors), torch.from_numpy(np.stack(list(vectors.values())))


class WordLookup(Embedder):
    """Id 0 is for unknown words."""

    def __init__(self, words: list[str], size: int, frozen: bool, contains_text: bool = False) -> None:
        super().__init__()
        self.size, self.frozen, self.contains_text, self._words = size, frozen, contains_text, words
        self._word_ids = {word: word_id for word_id, word in enumerate(words, 1)}
        self.table = nn.Embedding(len(words) + 1, size).requires_grad_(not frozen)
        nn.init.normal_(self.table.weight, std=0.1 * (not frozen))

    @classmethod
    def from_file(cls, path: Path) -> "WordLookup":
        words, vectors = read_word_vectors(path)
        embedder = cls(words, vectors.shape[1], frozen=True)
        embedder.table.weight[1:] = vectors
        return embedder

    @classmethod
    def from_corpus(cls, words: Iterable[str]) -> "WordLookup":
        """Words that occur once are left out, so that they train the embedding for unknown words."""
        counts = Counter(map(fold_case_and_accents, words))
        return cls(sorted(word for word, count in counts.items() if count > 1), 100, frozen=False, contains_text=True)

    def _get_word_id(self, word: str) -> int:
        if not self.frozen:
            return self._word_ids.get(fold_case_and_accents(word), 0)
        # Flair tries these variants, in this order.
        variants = (word, word.lower(), re.sub(r"\d", "#", word.lower()), re.sub(r"\d", "0", word.lower()))
        return next((self._word_ids[variant] for variant in variants if variant in self._word_ids), 0)

    def prepare(self, sentences: Sequence[list[str]]) -> list[list[int]]:
        return [list(map(self._get_word_id, words)) for words in sentences]

    def forward(self, prepared: list[list[int]]) -> Tensor:
        word_ids = torch.from_numpy(pad_sequences(prepared, 0)).to(self.device)
        if self.training:
            word_ids = word_ids * (torch.rand(word_ids.shape, device=self.device) > _WORD_DROPOUT)
        return self.table(word_ids)

    def get_config(self) -> Mapping[str, object]:
        return {"words": self._words, "size": self.size, "frozen": self.frozen}


class CharacterCnn(Embedder):
    size = 150

    def __init__(self, characters: str) -> None:
        super().__init__()
        self._characters = characters
        self._character_ids = {character: index for index, character in enumerate(characters, len(_SPECIAL_IDS))}
        self.table = nn.Embedding(len(characters) + len(_SPECIAL_IDS), 32, padding_idx=_PADDING_ID)
        self.convolution = nn.Conv1d(32, self.size, 5, padding=2)

    def prepare(self, sentences: Sequence[list[str]]) -> list[list[str]]:
        return [["http" if "://" in word else word[:_MAX_WORD_LENGTH] for word in words] for words in sentences]

    def forward(self, prepared: list[list[str]]) -> Tensor:
        distinct_words = dict.fromkeys(["", *(word for words in prepared for word in words)])
        word_indices = {word: index for index, word in enumerate(distinct_words)}
        sequences = [
            [_WORD_START_ID, *(self._character_ids.get(character, _UNKNOWN_ID) for character in word), _WORD_END_ID]
            for word in distinct_words
        ]
        # Round both dimensions up, so that oneDNN does not compile a kernel for each batch.
        sequences += [[_WORD_START_ID]] * (-len(sequences) % 64)
        ids = torch.from_numpy(pad_sequences(sequences, _PADDING_ID, 8)).to(self.device)
        features = self.convolution(self.table(ids).transpose(1, 2)).masked_fill(ids[:, None] == _PADDING_ID, -1e4)
        indices = pad_sequences([[word_indices[word] for word in words] for words in prepared], 0)
        return features.max(dim=2).values.tanh()[torch.from_numpy(indices).to(self.device)]

    def get_config(self) -> Mapping[str, object]:
        return {"characters": self._characters}
