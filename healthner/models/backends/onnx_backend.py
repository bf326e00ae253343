"""Inference of a quantized export on ONNX Runtime, with one thread per core. It needs no torch."""

import json
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from healthner.hardware import count_usable_cores

# The graph's input, which takes word embeddings. Saved exports contain this name.
INPUT_NAME = "words"
# Large enough for efficient matrix products, and small enough for the CPU cache.
_BATCH_TOKENS = 512


def map_tensors(path: Path) -> dict[str, np.ndarray]:
    """Memory-map the fp32 tensors of a safetensors file."""
    content = np.memmap(path, mode="r").view(np.ndarray)
    data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    return {
        name: content[data_start:][slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in json.loads(content[8:data_start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def find_word_embeddings(tensors: dict[str, np.ndarray]) -> np.ndarray | None:
    return next((tensor for name, tensor in tensors.items() if name.endswith("word_embeddings.weight")), None)


class OnnxBackend:
    def __init__(self, graph: Path | bytes, word_embeddings: np.ndarray) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would cache an allocation plan for each input shape
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._word_embeddings = word_embeddings

    def __call__(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        indices_by_length = defaultdict(list)
        for index, window in enumerate(windows):
            indices_by_length[len(window)].append(index)
        batches = [
            batch
            for length, indices in sorted(indices_by_length.items(), reverse=True)
            for batch in np.array_split(indices, min(len(indices), 1 + len(indices) * length // _BATCH_TOKENS))
        ]
        outputs = [np.empty(0)] * len(windows)

        def run_batch(batch: np.ndarray) -> None:
            embeddings = self._word_embeddings[[windows[index] for index in batch]]
            (flat_output,) = self._session.run(None, {INPUT_NAME: embeddings})
            for index, rows in zip(batch, flat_output.reshape(len(batch), -1, flat_output.shape[1]), strict=True):
                outputs[index] = rows

        with ThreadPoolExecutor(count_usable_cores()) as pool:
            list(pool.map(run_batch, batches))
        return outputs
