"""The default learning rate, batch size and number of epochs, by the sizes of the encoder and of the data."""

import math
import re
from typing import Any

from healthner.options import OptionValues

# From this many examples, the defaults use larger batches and mention replacement.
LARGE_TRAINING_SET_SIZE = 1000
_LAYER_INDEX = re.compile(r"\.(?:layer|layers)\.(\d+)\.")


def compute_default_arguments(
    config: Any, example_count: int, repeat_factor: float, single_use_count: int, early_count: int
) -> OptionValues:
    """`config` is the encoder's. Epochs are added for the examples that the single-use ones displace."""
    batch_size = 16 if example_count >= LARGE_TRAINING_SET_SIZE else 8
    # Wider and deeper encoders need lower learning rates: 4e-4 for MiniLM, 1.2e-4 for base, 5e-5 for large.
    learning_rate = 4e-4 * min(1, 384 / config.hidden_size) ** 1.7 * min(1, 12 / config.num_hidden_layers) ** 0.5
    # 54 epochs for 14 tweets, 11 for 340, and 3 from 4,500.
    epoch_count = max(3, math.ceil(200 / math.sqrt(example_count) / repeat_factor))
    displaced_epoch_count = math.ceil(single_use_count / example_count)
    # Early examples fill up to half of an epoch, and each is trained on before the gold tweets' own epochs.
    epoch_count = max(epoch_count, math.ceil(2 * early_count / example_count) + epoch_count // 2)
    return {
        # With small batches at the unscaled learning rate, MiniLM can collapse to predicting only O.
        "learning_rate": float(f"{learning_rate * batch_size / 16:.1e}"),
        "per_device_train_batch_size": batch_size,
        "num_train_epochs": max(epoch_count, displaced_epoch_count) + displaced_epoch_count,
        "warmup_steps": 0.1,
    }


def compute_lr_multiplier(layer_count: int, layer_decay: float, parameter_name: str) -> float:
    """Apply layer-wise learning-rate decay. The embeddings are layer -1, and the classifier is not decayed."""
    match = _LAYER_INDEX.search(parameter_name)
    layer = -1 if "embeddings" in parameter_name else int(match[1]) if match else layer_count - 1
    return float(layer_decay ** (layer_count - 1 - layer))
