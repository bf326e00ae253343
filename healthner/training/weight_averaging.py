"""Averaging of a network's weights with those from before continued training (WiSE-FT; Wortsman et al., 2022)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def average_with_initial_weights(model: Any) -> Iterator[None]:
    """When the block ends, each trainable parameter becomes the mean of its values before and after it."""
    trainable = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
    initial_values = {name: parameter.detach().clone() for name, parameter in trainable.items()}
    yield
    for name, parameter in model.named_parameters():
        if name in initial_values:
            parameter.data.lerp_(initial_values[name].to(parameter), 0.5)
