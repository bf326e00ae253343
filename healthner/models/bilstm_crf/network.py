"""Concatenated word embeddings, a BiLSTM and a CRF."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from healthner.encoding.viterbi import build_constraints
from healthner.models.bilstm_crf.crf_layer import CrfLayer

_HIDDEN_SIZE = 256
_INVALID_TRANSITION_SCORE = -10.0


class Embedder(nn.Module):
    """Computes a vector for each word. `prepare` runs once per text, and `forward` on each batch of its results."""

    size: int
    contains_text = False

    def prepare(self, sentences: Sequence[list[str]]) -> list[Any]:
        raise NotImplementedError

    def count_positions(self, prepared: Any) -> int:
        """Return the length of one prepared text in a padded batch."""
        return len(prepared)

    def get_config(self) -> Mapping[str, object]:
        """Return the constructor's arguments. The weights are saved with the network's."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


class BiLstmCrf(nn.Module):
    def __init__(self, embedders: Sequence[Embedder], tags: Sequence[str], dropout: float, reproject: bool) -> None:
        super().__init__()
        input_size = sum(embedder.size for embedder in embedders)
        self.embedders = nn.ModuleList(embedders)
        self.dropout = dropout
        self.reproject = nn.Linear(input_size, input_size) if reproject else nn.Identity()
        # One LSTM per direction: on a CPU, padded batches use the fused kernel, and packed sequences do not.
        self.forwards = nn.LSTM(input_size, _HIDDEN_SIZE, batch_first=True)
        self.backwards = nn.LSTM(input_size, _HIDDEN_SIZE, batch_first=True)
        self.classifier = nn.Linear(2 * _HIDDEN_SIZE, len(tags))
        self.crf = CrfLayer(len(tags))
        # At a transformer's learning rate the transitions barely change, so invalid ones start with a penalty.
        constraints = build_constraints(tags)
        self.crf.steps.data[torch.from_numpy(constraints.matrix < 0)] = _INVALID_TRANSITION_SCORE
        self.crf.first.data[torch.from_numpy(constraints.start < 0)] = _INVALID_TRANSITION_SCORE

    def forward(self, prepared: list[list[Any]], lengths: Tensor, labels: Tensor | None = None) -> dict[str, Tensor]:
        vectors = torch.cat([embedder(part) for embedder, part in zip(self.embedders, prepared, strict=True)], dim=2)
        vectors = self.reproject(self._apply_locked_dropout(vectors))
        positions = torch.arange(vectors.shape[1], device=vectors.device)
        # Reverse each sequence within its length, so that the padding stays at the end.
        reversed_positions = torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)
        reversal = torch.arange(len(vectors), device=vectors.device)[:, None], reversed_positions
        with torch.autocast(vectors.device.type, enabled=False):
            vectors = vectors.float()
            states = [self.forwards(vectors)[0], self.backwards(vectors[reversal])[0][reversal]]
            logits = self.classifier(self._apply_locked_dropout(torch.cat(states, dim=2)))
        if labels is None:
            return {"logits": logits}
        # Flair also sums over the batch, and the paper's SGD learning rate assumes that.
        return {"loss": -self.crf.compute_log_likelihood(logits, labels).sum(), "logits": logits}

    def _apply_locked_dropout(self, vectors: Tensor) -> Tensor:
        """As in Flair, all words of a text share one mask."""
        mask = vectors.new_ones(len(vectors), 1, vectors.shape[2])
        return vectors * nn.functional.dropout(mask, self.dropout, self.training)
