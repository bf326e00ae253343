"""Inference in torch: in full precision, or in half precision on a GPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from healthner.encoding.batching import batch_by_length
from healthner.hardware import count_usable_cores
from healthner.models.pretrained import build_model_inputs, suppress_transformers_logging

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 32_768


class TorchBackend:
    """Returns the first output of `model`: a token classifier's logits, or an encoder's last hidden states."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @classmethod
    def load(cls, directory: Path, device: str, use_fp16: bool = False) -> "TorchBackend":
        suppress_transformers_logging()
        torch.set_num_threads(count_usable_cores())
        dtype = torch.float16 if use_fp16 else torch.float32
        return cls(
            AutoModelForTokenClassification.from_pretrained(directory, dtype=dtype, trust_remote_code=False).to(device)
        )

    @torch.no_grad()
    def __call__(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        device = self.model.eval().device
        outputs = [np.empty(0)] * len(windows)
        max_tokens = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        for batch in batch_by_length(list(map(len, windows)), max_tokens):
            batch_output = self.model(**build_model_inputs([windows[index] for index in batch], self.model, device))[0]
            for index, rows in zip(batch, batch_output.float().cpu().numpy(), strict=True):
                outputs[index] = rows[: len(windows[index])]
        return outputs
