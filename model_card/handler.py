"""Inference Endpoints run this file. It predicts as healthner's Tagger does, with the modules in `endpoint/`."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForTokenClassification


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        directory = Path(path)
        sys.path.insert(0, str(directory / "endpoint"))
        from healthner.encoding.loading import load_encoder_and_decoder
        from healthner.models.postprocessing import PostProcessor
        from healthner.storage.model_manifest import ModelManifest

        manifest = ModelManifest.read(directory)
        if not manifest:
            raise FileNotFoundError(f"{directory} has no healthner.json of a model.")
        self.model = AutoModelForTokenClassification.from_pretrained(directory).eval()
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")
        self.encoder, self.decoder = load_encoder_and_decoder(directory, manifest)
        self.post_processor = PostProcessor.load(directory, manifest)

    @torch.no_grad()
    def _compute_logits(self, windows: Sequence[list[int]]) -> list[Any]:
        return [self.model(torch.tensor([ids], device=self.model.device)).logits[0].cpu().numpy() for ids in windows]

    def __call__(self, data: Mapping[str, object]) -> list[Any]:
        """Respond as the `transformers` pipeline does: a list of entities for a text, or one such list per text."""
        inputs = data.get("inputs")
        texts = [inputs] if isinstance(inputs, str) else inputs
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise ValueError('Send {"inputs": "a text"} or {"inputs": ["a text", "another"]}.')
        predictions = map(
            self.post_processor.apply, texts, self.encoder.predict(texts, self._compute_logits, self.decoder)
        )
        entities = [[span.to_pipeline_entity() for span in spans] for spans in predictions]
        return entities[0] if isinstance(inputs, str) else entities
