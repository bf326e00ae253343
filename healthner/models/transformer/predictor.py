"""A saved transformer, on the fastest backend that preserves its predictions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from healthner.encoding.loading import load_encoder_and_decoder
from healthner.encoding.windows import Backend
from healthner.hardware import get_local_device
from healthner.models.base import LoadingRuntime, RuntimeInfo
from healthner.records import Span
from healthner.storage.model_manifest import ModelManifest

if TYPE_CHECKING:
    from healthner.models.backends.torch_backend import TorchBackend


class TransformerPredictor:
    def __init__(self, directory: Path, manifest: ModelManifest, runtime: LoadingRuntime) -> None:
        self.encoder, self.decoder = load_encoder_and_decoder(directory, manifest)
        device, backend = "cpu" if runtime == "int8" else get_local_device(), None
        use_fp16 = runtime == "auto" and device != "cpu"
        self.runtime = RuntimeInfo(runtime="fp16" if use_fp16 else "exact")

        def load_torch_backend() -> "TorchBackend":
            from healthner.models.backends.torch_backend import TorchBackend

            return TorchBackend.load(directory, device, use_fp16)

        if runtime != "exact" and device == "cpu":
            from healthner.models.backends.export import ExportableModel, load_export

            predict = partial(self.encoder.predict, decoder=self.decoder)
            backend, self.runtime = load_export(ExportableModel(directory, self.encoder, predict, load_torch_backend))
        self.backend: Backend = backend or load_torch_backend()

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.encoder.predict(texts, self.backend, self.decoder)

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.encoder.find_candidates(texts, self.backend, self.decoder)
