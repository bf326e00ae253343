"""The training loss: cross-entropy, and a term that makes the tags of neighbouring subwords agree."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from healthner.encoding.batching import IGNORE_INDEX
from healthner.models.base import LossContext
from healthner.text.tag_schemes import can_end_sequence, can_start_sequence

# The weight of the consistency loss at the end of training. It rises linearly from 0.
_DEFAULT_CONSISTENCY_WEIGHT = 6.0
# With the consistency loss, a shallower encoder loses much of its recall.
_MIN_CONSISTENCY_LAYERS = 6


def get_default_consistency_weight(layer_count: int) -> float:
    return _DEFAULT_CONSISTENCY_WEIGHT if layer_count >= _MIN_CONSISTENCY_LAYERS else 0


class TaggingLoss:
    """The mean loss over subwords. `temperature` divides the logits in the cross-entropy, for distillation."""

    def __init__(
        self, tags: Sequence[str], consistency_weight: float, temperature: float = 1, outside_weight: float = 1
    ) -> None:
        """`outside_weight` is the weight of the subwords whose tag is O."""
        self._tag_weights = torch.tensor([outside_weight if tag == "O" else 1.0 for tag in tags])
        self._consistency_loss, self._consistency_weight = ConsistencyLoss(tags), consistency_weight
        self._temperature = temperature

    def __call__(self, logits: Tensor, labels: Tensor, context: LossContext) -> Tensor:
        """`labels` has a tag id for each subword, or a probability for each of its tags."""
        rows = labels.view(*labels.shape[:2], -1)
        is_labelled = rows.sum(-1) > 0 if labels.is_floating_point() else labels != IGNORE_INDEX
        scaled_logits, smoothing = logits[is_labelled] / self._temperature, context.label_smoothing
        loss = self._temperature * cross_entropy(
            scaled_logits, labels[is_labelled], self._tag_weights.to(logits), reduction="sum", label_smoothing=smoothing
        )
        if weight := self._consistency_weight * context.progress:
            loss += weight * self._consistency_loss.compute_sum(logits, is_labelled)
        label_count = (labels != IGNORE_INDEX).sum() if context.label_count is None else context.label_count
        return loss * rows.shape[2] / max(1, label_count)


class ConsistencyLoss:
    """Penalizes neighbouring subwords that disagree on whether a span continues from one to the other.

    The `transformers` pipeline takes the argmax at each subword, so without it, the pipeline tags parts of words.
    """

    def __init__(self, tags: Sequence[str]) -> None:
        # A boundary between subwords is inside a span of some label, or in none (""). Each side's tag implies which.
        states = sorted({tag[2:] for tag in tags})
        next_states = ["" if can_end_sequence(tag, "bioes") else tag[2:] for tag in tags]
        previous_states = ["" if can_start_sequence(tag, "bioes") else tag[2:] for tag in tags]
        self._next_states, self._previous_states = (
            torch.tensor([[float(state == implied) for state in states] for implied in implied_states])
            for implied_states in (next_states, previous_states)
        )

    def compute_sum(self, logits: Tensor, is_labelled: Tensor) -> Tensor:
        """Return the symmetric KL divergence of the two sides, summed over the boundaries between labelled subwords."""
        with torch.autocast(logits.device.type, enabled=False):
            probabilities = logits.softmax(-1)
            left = (probabilities[:, :-1] @ self._next_states.to(logits.device)).clamp(min=1e-12)
            right = (probabilities[:, 1:] @ self._previous_states.to(logits.device)).clamp(min=1e-12)
        divergences = ((left - right) * (left.log() - right.log())).sum(-1)
        return (divergences * (is_labelled[:, :-1] & is_labelled[:, 1:])).sum()
