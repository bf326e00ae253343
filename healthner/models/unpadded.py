"""Sequence packing: a BERT-like encoder runs on a batch's non-padding subwords only, with the same result.

A small training set has too few tweets of each length to group them, so much of each batch is padding.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface

from healthner.models.backends.layers import BERT_MODEL_TYPES

_ATTENTION_NAME = "healthner_unpadded"


def enable_sequence_packing(model: Any) -> None:
    """An encoder of an unsupported type is left unchanged."""
    if model.config.model_type in BERT_MODEL_TYPES:
        AttentionInterface.register(_ATTENTION_NAME, _compute_attention)
        AttentionMaskInterface.register(_ATTENTION_NAME, lambda attention_mask=None, **_: attention_mask)
        model.set_attn_implementation(_ATTENTION_NAME)
        model.base_model.encoder.register_forward_pre_hook(_pack_inputs, with_kwargs=True)
        model.base_model.encoder.register_forward_hook(_unpack_output, with_kwargs=True)


def _pack_inputs(encoder: Any, args: tuple[Tensor], kwargs: dict[str, Any]) -> tuple[tuple[Tensor], dict[str, Any]]:
    (states,), mask = args, kwargs["attention_mask"]
    mask = torch.ones(states.shape[:2], dtype=torch.bool) if mask is None else mask.bool()
    return (states[mask][None],), kwargs | {"attention_mask": mask}


def _unpack_output(encoder: Any, args: tuple[Tensor], kwargs: dict[str, Any], output: Any) -> None:
    states, mask = output.last_hidden_state[0], kwargs["attention_mask"]
    output.last_hidden_state = states.new_zeros(*mask.shape, states.shape[1]).index_put((mask,), states)


def _compute_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scaling: float, dropout: float, **_: Any
) -> tuple[Tensor, None]:
    """Compute attention separately within each packed window."""
    lengths = mask.sum(dim=1).tolist()
    windows = zip(*(tensor.split(lengths, dim=2) for tensor in (query, key, value)), strict=True)
    attend = partial(torch.nn.functional.scaled_dot_product_attention, dropout_p=dropout, scale=scaling)
    return torch.cat([attend(*window).transpose(1, 2) for window in windows], dim=1), None
