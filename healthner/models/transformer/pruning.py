"""Pruning of feed-forward units, which have two thirds of the weights of an encoder layer."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from scipy.linalg.lapack import dpstrf
from torch import Tensor, nn

from healthner.models.backends.layers import EncoderLayer, get_encoder_layers, is_bert_like
from healthner.options import check_minimum

logger = logging.getLogger(__name__)


@torch.no_grad()
def prune_feed_forward_units(model: Any, unit_count: int, calibration_windows: Sequence[list[int]]) -> None:
    """Keep `unit_count` units in each layer, selected by their activations on `calibration_windows`."""
    check_minimum("feed_forward_units", unit_count, 1)
    if not is_bert_like(model.config):
        logger.warning("A %s encoder cannot be pruned, and keeps all its feed-forward units.", model.config.model_type)
        return
    if unit_count >= (layers := get_encoder_layers(model))[0].up_projection.out_features:
        return
    activations: dict[nn.Module, list[Tensor]] = {layer.down_projection: [] for layer in layers}
    hooks = [
        module.register_forward_pre_hook(lambda module, inputs: activations[module].append(inputs[0][0]))
        for module in activations
    ]
    for window in calibration_windows:
        model.eval()(torch.tensor([window]))
    for hook, layer in zip(hooks, layers, strict=True):
        hook.remove()
        _prune_layer(layer, torch.cat(activations.pop(layer.down_projection)), unit_count)
    setattr(model.config, "hidden_dim" if model.config.model_type == "distilbert" else "intermediate_size", unit_count)


def _prune_layer(layer: EncoderLayer, activations: Tensor, unit_count: int) -> None:
    """Keep the units that best predict the others, and fold the others into them by least squares."""
    up, down, mean = layer.up_projection, layer.down_projection, activations.mean(dim=0)
    covariance = activations.T.cov().double()
    # A ridge term, since few tweets give fewer subwords than units.
    covariance += torch.eye(len(mean)) * (1e-3 * covariance.diagonal().mean() + 1e-12)
    output_norms = down.weight.norm(dim=0).double()
    # Each pivot of the Cholesky factorization is the unit with the largest variance that earlier pivots do not explain.
    pivots = dpstrf((covariance * output_norms * output_norms[:, None]).numpy())[1]
    kept = torch.from_numpy(pivots[:unit_count] - 1).long()
    weight = down.weight @ torch.linalg.solve(covariance[kept][:, kept], covariance[kept]).T.float()
    down.bias += down.weight @ mean - weight @ mean[kept]
    down.weight, down.in_features = nn.Parameter(weight), unit_count
    up.weight, up.bias, up.out_features = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept]), unit_count
