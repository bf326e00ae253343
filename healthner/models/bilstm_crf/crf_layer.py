"""A linear-chain CRF over tag logits."""

import torch
from torch import Tensor, nn

from healthner.encoding.viterbi import Transitions


class CrfLayer(nn.Module):
    def __init__(self, tag_count: int) -> None:
        super().__init__()
        # The `matrix`, `start` and `end` of Transitions, under their safetensors keys.
        self.steps = nn.Parameter(torch.zeros(tag_count, tag_count))
        self.first = nn.Parameter(torch.zeros(tag_count))
        self.last = nn.Parameter(torch.zeros(tag_count))

    def compute_log_likelihood(self, logits: Tensor, tag_ids: Tensor) -> Tensor:
        """Return one value per sequence. `logits` is (batch, words, tags), and `tag_ids` is negative at padding."""
        with torch.autocast(logits.device.type, enabled=False):
            logits, mask = logits.float(), tag_ids >= 0
            tag_ids, lengths = tag_ids.clamp(min=0), mask.sum(1)
            emission_scores = (logits.gather(2, tag_ids[..., None])[..., 0] * mask).sum(1)
            transition_scores = (self.steps[tag_ids[:, :-1], tag_ids[:, 1:]] * mask[:, 1:]).sum(1)
            last_tag_ids = tag_ids.gather(1, (lengths[:, None] - 1).clamp(min=0))[:, 0]
            path_scores = emission_scores + transition_scores + (self.first[tag_ids[:, 0]] + self.last[last_tag_ids])
            return (path_scores - self._compute_log_partition(logits, mask)) * (lengths > 0)

    def _compute_log_partition(self, logits: Tensor, mask: Tensor) -> Tensor:
        alphas = self.first + logits[:, 0]
        for emissions, is_token in zip(logits.unbind(1)[1:], mask.unbind(1)[1:], strict=True):
            next_alphas = torch.logsumexp(alphas[:, :, None] + self.steps, 1) + emissions
            alphas = torch.where(is_token[:, None], next_alphas, alphas)
        return torch.logsumexp(alphas + self.last, 1)

    def get_transitions(self) -> Transitions:
        return Transitions(*(weights.detach().float().cpu().numpy() for weights in (self.steps, self.first, self.last)))
