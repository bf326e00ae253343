"""Frozen contextual string embeddings, from a character language model in Flair's file format."""

import pickle
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn

from healthner.encoding.batching import batch_by_length, pad_sequences
from healthner.errors import ModelError, get_first_line
from healthner.models.bilstm_crf.flair_file import read_flair_file
from healthner.models.bilstm_crf.network import Embedder

_BATCH_CHARACTERS = 8192


class CharacterModel(Embedder):
    """`width`, `hidden` and `projected` are the sizes of the embedding, the LSTM and the optional output projection."""

    def __init__(
        self, characters: list[str], is_forward: bool, width: int, hidden: int, layers: int, projected: int | None
    ) -> None:
        super().__init__()
        self._config = {"characters": characters, "is_forward": is_forward, "width": width}
        self._config |= {"hidden": hidden, "layers": layers, "projected": projected}
        self._character_ids = {character: index for index, character in enumerate(characters)}
        self._is_forward, self.size = is_forward, projected or hidden
        self.encoder = nn.Embedding(len(characters), width)
        self.rnn = nn.LSTM(width, hidden, layers, batch_first=True)
        self.proj = nn.Linear(hidden, projected) if projected else nn.Identity()
        self.requires_grad_(False)

    @classmethod
    def from_file(cls, path: Path) -> "CharacterModel":
        try:
            saved = read_flair_file(path)
            characters = [item.decode() for item in saved["dictionary"].idx2item]
            sizes = (saved[key] for key in ("embedding_size", "hidden_size", "nlayers", "nout"))
            model = cls(characters, saved["is_forward_lm"], *sizes)
            model.load_state_dict({k: v for k, v in saved["state_dict"].items() if not k.startswith("decoder.")})
        except (pickle.UnpicklingError, KeyError, RuntimeError, EOFError, TypeError, AttributeError) as error:
            raise ModelError(
                f"{path} is not an LSTM language model saved by Flair ({get_first_line(error)[:200]}).\n"
                "Pass the .pt file that LanguageModel.save writes."
            ) from None
        return model

    @torch.no_grad()
    def prepare(self, sentences: Sequence[list[str]]) -> list[Tensor]:
        """A word's vector is the hidden state at the space that follows it in the model's direction."""
        sequences, state_indices = [], []
        for words in sentences:
            directed_words = words if self._is_forward else [word[::-1] for word in reversed(words)]
            sequences.append([self._character_ids.get(character, 0) for character in f"\n{' '.join(directed_words)} "])
            word_ends = list(accumulate(len(word) + 1 for word in directed_words))
            state_indices.append(word_ends if self._is_forward else word_ends[::-1])
        vectors = [torch.empty(0)] * len(sequences)
        for batch in batch_by_length(list(map(len, sequences)), _BATCH_CHARACTERS):
            ids = torch.from_numpy(pad_sequences([sequences[index] for index in batch], 0)).to(self.device)
            for index, states in zip(batch, self.proj(self.rnn(self.encoder(ids))[0]), strict=True):
                vectors[index] = states[state_indices[index]].cpu()
        return vectors

    def forward(self, prepared: list[Tensor]) -> Tensor:
        padded = nn.utils.rnn.pad_sequence(prepared, batch_first=True).to(self.device)
        return padded if padded.shape[1] else padded.new_zeros(len(prepared), 1, self.size)

    def get_config(self) -> Mapping[str, object]:
        return self._config
