"""Flair-T's embedder: each word's first subword, from the last layer of a fine-tuned transformer."""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel

from healthner.encoding.batching import pad_sequences
from healthner.encoding.windows import Backend, WindowEncoder
from healthner.models.bilstm_crf.network import Embedder
from healthner.models.options import EncoderOptions
from healthner.models.partial_embedding import restrict_trainable_embeddings
from healthner.models.pretrained import build_model_inputs, compute_window_length, load_encoder, load_tokenizer

# A text's windows, and the (window index, row) of each word's first subword.
_PreparedText = tuple[list[list[int]], list[tuple[int, int]]]


class FirstSubwords(Embedder):
    def __init__(self, config: Any, tokenizer: Any, max_length: int, model: Any = None) -> None:
        super().__init__()
        self.model = model or AutoModel.from_config(AutoConfig.for_model(**config), dtype=torch.float32)
        self.model.pooler = None  # unused, and distributed training waits for every parameter's gradient
        self.size = self.model.config.hidden_size
        self.encoder = WindowEncoder(Tokenizer.from_str(json.dumps(tokenizer)), max_length)
        # If set, it replaces `model` in inference.
        self.backend: Backend | None = None

    @classmethod
    def from_pretrained(cls, options: EncoderOptions, texts: Sequence[str]) -> "FirstSubwords":
        tokenizer = load_tokenizer(options.model_name_or_path)
        model = load_encoder(AutoModel, options)
        tokenizer_config = json.loads(tokenizer.backend_tokenizer.to_str())
        embedder = cls(None, tokenizer_config, compute_window_length(model, tokenizer, options.max_length), model)
        prepared = embedder.prepare([text.split() for text in texts])
        restrict_trainable_embeddings(model, (window for windows, _ in prepared for window in windows))
        return embedder

    def prepare(self, sentences: Sequence[list[str]]) -> list[_PreparedText]:
        batch = self.encoder.encode([" ".join(words) for words in sentences])
        prepared = []
        for words, offsets, slices in zip(sentences, batch.offsets, batch.window_slices, strict=True):
            # A word that the tokenizer drops gets the next subword, or (0, 0) at the end of the text.
            locations = [(index, row) for index, (_, rows) in enumerate(slices) for row in range(rows.start, rows.stop)]
            locations.append((0, 0))
            subword_ends = [end for _, end in offsets]
            word_starts = list(accumulate((len(word) + 1 for word in words), initial=0))[:-1]
            first_subwords = [locations[bisect_right(subword_ends, start)] for start in word_starts]
            prepared.append(([batch.windows[index] for index, _ in slices], first_subwords))
        return prepared

    def count_positions(self, prepared: _PreparedText) -> int:
        return sum(map(len, prepared[0]))

    def forward(self, prepared: list[_PreparedText]) -> Tensor:
        windows = [window for text_windows, _ in prepared for window in text_windows]
        if self.backend:
            states = pad_sequence(list(map(torch.from_numpy, self.backend(windows))), batch_first=True)
        else:
            states = self.model(**build_model_inputs(windows, self.model, self.device)).last_hidden_state
        first_windows = accumulate((len(text_windows) for text_windows, _ in prepared), initial=0)
        flat_indices = [
            [(first_window + window_index) * states.shape[1] + row for window_index, row in first_subwords]
            for first_window, (_, first_subwords) in zip(first_windows, prepared, strict=False)
        ]
        return states.flatten(0, 1)[torch.from_numpy(pad_sequences(flat_indices, 0)).to(self.device)]

    def get_config(self) -> Mapping[str, object]:
        return {
            "config": {key: value for key, value in self.model.config.to_dict().items() if key != "_name_or_path"},
            "tokenizer": json.loads(self.encoder.tokenizer.to_str()),
            "max_length": self.encoder.max_length,
        }
