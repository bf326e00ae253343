"""Training of only the embedding rows that occur in the training tweets.

A multilingual embedding matrix has 250,000 rows, most of a small model. AdamW leaves a row with no gradient unchanged,
but would still spend most of each step on updating all rows.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


class _PartialEmbedding(nn.Module):
    """Its state dict is that of the complete nn.Embedding."""

    # For each token id, its index in `trainable_rows`, or -1.
    row_indices: Tensor

    def __init__(self, embedding: nn.Embedding, token_ids: list[int]) -> None:
        super().__init__()
        self.weight, self.token_ids = embedding.weight.requires_grad_(False), token_ids
        self.trainable_rows = nn.Parameter(self.weight[token_ids])
        self.register_buffer("row_indices", torch.full((len(self.weight),), -1), persistent=False)
        self.row_indices[token_ids] = torch.arange(len(token_ids))
        self.register_state_dict_post_hook(_merge_trainable_rows)
        self.register_load_state_dict_pre_hook(_extract_trainable_rows)

    def forward(self, ids: Tensor) -> Tensor:
        indices = self.row_indices[ids]
        trainable_vectors = nn.functional.embedding(indices.clamp(0), self.trainable_rows)
        return torch.where(indices[..., None] < 0, self.weight[ids], trainable_vectors)


def _merge_trainable_rows(module: _PartialEmbedding, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    state[f"{prefix}weight"][module.token_ids] = state.pop(f"{prefix}trainable_rows")


def _extract_trainable_rows(module: _PartialEmbedding, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state[f"{prefix}trainable_rows"] = state[f"{prefix}weight"][module.token_ids]


def restrict_trainable_embeddings(model: Any, windows: Iterable[Sequence[int]]) -> None:
    embedding = model.get_input_embeddings()
    if type(embedding) is nn.Embedding and embedding.weight.requires_grad:
        model.set_input_embeddings(_PartialEmbedding(embedding, sorted(set().union(*windows))))
