"""Construction, training, saving and loading of the BiLSTM-CRF systems."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import torch
from safetensors.torch import load_model, save_model

from healthner.diagnostics import Diagnostics
from healthner.encoding.batching import IGNORE_INDEX, batch_by_length, pad_sequences
from healthner.encoding.decoder import Decoder
from healthner.encoding.windows import Backend, encode_tag_ids
from healthner.errors import InvalidOptionError
from healthner.hardware import count_usable_cores, get_local_device
from healthner.models.backends.export import ExportableModel, load_export
from healthner.models.backends.torch_backend import TorchBackend
from healthner.models.base import Example, Learner, LoadingRuntime, RuntimeInfo, TrainerJob
from healthner.models.bilstm_crf.character_model import CharacterModel
from healthner.models.bilstm_crf.first_subwords import FirstSubwords
from healthner.models.bilstm_crf.network import BiLstmCrf, Embedder
from healthner.models.bilstm_crf.word_embedders import CharacterCnn, WordLookup
from healthner.models.options import BiLstmOptions, FlairTransformerOptions
from healthner.options import OptionValues
from healthner.records import Record, Span, collect_labels
from healthner.storage.atomic import read_json
from healthner.storage.model_manifest import DecodingConfig, ModelManifest
from healthner.text.tag_schemes import Offsets, list_tags
from healthner.text.tokenization import split_on_whitespace, split_words

_EMBEDDER_CLASSES = {cls.__name__: cls for cls in (WordLookup, CharacterCnn, CharacterModel, FirstSubwords)}
_EMBEDDERS_FILE, _WEIGHTS_FILE = "embedders.json", "model.safetensors"
_BATCH_WORDS = 1024
_DEFAULT_ARGUMENTS: dict[str, OptionValues] = {
    "lstm-crf": {"learning_rate": 3e-3, "per_device_train_batch_size": 16, "bf16": False, "warmup_steps": 0.05},
    "flair-t": {"learning_rate": 5e-6, "per_device_train_batch_size": 4, "num_train_epochs": 50, "warmup_steps": 0.1},
    "flair-s": {
        "learning_rate": 0.1,
        "per_device_train_batch_size": 2,
        "num_train_epochs": 50,
        "optim": "sgd",
        "max_grad_norm": 5.0,
        "bf16": False,
    },
}


class BiLstmTagger(Learner):
    def __init__(self, system: str, labels: Sequence[str], embedders: Sequence[Embedder]) -> None:
        # IAI's taggers label whitespace tokens with IOB2. The LSTM baseline splits hashtags, and uses BIOES.
        is_iai = system != "lstm-crf"
        self._system, self._embedders = system, embedders
        self._tokenize = split_on_whitespace if is_iai else split_words
        self._tags = list_tags(labels, "iob2" if is_iai else "bioes")
        self.network = BiLstmCrf(embedders, self._tags, dropout=0.5 if is_iai else 0.3, reproject=is_iai)
        self.contains_text = any(embedder.contains_text for embedder in embedders)
        self.runtime = RuntimeInfo(runtime="exact")

    def _build_examples(self, texts: Sequence[str]) -> list[Example]:
        offsets = list(map(self._tokenize, texts))
        sentences = [[text[start:end] for start, end in words] for text, words in zip(texts, offsets, strict=True)]
        prepared = zip(*(embedder.prepare(sentences) for embedder in self._embedders), strict=True)
        # The Trainer groups examples by the length of `input_ids`.
        return [
            {"offsets": words, "prepared": inputs, "input_ids": range(self._embedders[-1].count_positions(inputs[-1]))}
            for words, inputs in zip(offsets, prepared, strict=True)
        ]

    def _build_labelled_examples(
        self, records: Sequence[Record], diagnostics: Diagnostics | None = None
    ) -> list[Example]:
        examples = self._build_examples([record.text_or_empty for record in records])
        labels = encode_tag_ids(records, [example["offsets"] for example in examples], self._tags, diagnostics)
        return [example | {"labels": tag_ids} for example, tag_ids in zip(examples, labels, strict=True)]

    def _collate(self, examples: list[Example]) -> Example:
        batch = {
            "prepared": [list(inputs) for inputs in zip(*(example["prepared"] for example in examples), strict=True)],
            "lengths": torch.tensor([len(example["offsets"]) for example in examples]),
        }
        if "labels" in examples[0]:
            batch["labels"] = torch.from_numpy(pad_sequences([example["labels"] for example in examples], IGNORE_INDEX))
        return batch

    def _create_decoder(self) -> Decoder:
        return Decoder(self._tags, transitions=self.network.crf.get_transitions())

    def _decode(self, texts: Sequence[str], examples: list[Example], logits: Sequence[np.ndarray]) -> list[list[Span]]:
        offsets = [example["offsets"] for example in examples]
        unpadded_logits = [rows[: len(words)] for rows, words in zip(logits, offsets, strict=True)]
        return self._create_decoder().decode(texts, offsets, unpadded_logits)

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> TrainerJob:
        diagnostics = Diagnostics()
        train_examples = self._build_labelled_examples(train, diagnostics)
        eval_examples = self._build_labelled_examples(development)
        epoch_count = max(12, math.ceil(400 / math.sqrt(len(train))))
        return TrainerJob(
            model=self.network,
            train_examples=train_examples,
            eval_examples=eval_examples,
            collate=self._collate,
            decode=partial(self._decode, [record.text_or_empty for record in development], eval_examples),
            default_arguments={"num_train_epochs": epoch_count, **_DEFAULT_ARGUMENTS[self._system]},
            diagnostics=diagnostics,
        )

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return self._create_decoder().decode(texts, *self._compute_logits(texts))

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return self._create_decoder().find_candidates(texts, *self._compute_logits(texts))

    @torch.no_grad()
    def _compute_logits(self, texts: Sequence[str]) -> tuple[list[Offsets], list[np.ndarray]]:
        device = self.network.eval().classifier.weight.device
        examples = self._build_examples(texts)
        logits = [np.empty(0)] * len(texts)
        for indices in batch_by_length([len(example["offsets"]) for example in examples], _BATCH_WORDS):
            batch = self._collate([examples[index] for index in indices])
            batch_logits = self.network(batch["prepared"], batch["lengths"].to(device))["logits"]
            for index, rows in zip(indices, batch_logits.float().cpu().numpy(), strict=True):
                logits[index] = rows[: len(examples[index]["offsets"])]
        return [example["offsets"] for example in examples], logits

    def enable_quantization(self, directory: Path, embedder: FirstSubwords) -> None:
        def predict_with_backend(texts: Sequence[str], backend: Backend) -> list[list[Span]]:
            embedder.backend = backend
            return self.predict(texts)

        model = ExportableModel(directory, embedder.encoder, predict_with_backend, lambda: TorchBackend(embedder.model))
        embedder.backend, self.runtime = load_export(model)

    def save(self, directory: Path) -> DecodingConfig:
        configs = [[type(embedder).__name__, embedder.get_config()] for embedder in self._embedders]
        (directory / _EMBEDDERS_FILE).write_bytes(orjson.dumps(configs, option=orjson.OPT_NON_STR_KEYS))
        save_model(self.network, str(directory / _WEIGHTS_FILE))
        return DecodingConfig()


def create_learner(system: str, options: BiLstmOptions, records: Sequence[Record]) -> BiLstmTagger:
    texts = [record.text_or_empty for record in records]
    embedders: list[Embedder] = [WordLookup.from_file(Path(file)) for file in options.word_vectors or ()]
    embedders += [CharacterModel.from_file(Path(file)) for file in options.character_models or ()]
    if isinstance(options, FlairTransformerOptions):
        embedders.append(FirstSubwords.from_pretrained(options, texts))
    elif system == "lstm-crf":
        words = [text[start:end] for text in texts for start, end in split_words(text)]
        embedders += [WordLookup.from_corpus(words), CharacterCnn("".join(sorted(set("".join(words)))))]
    elif not embedders:
        message = f"{system} has no embeddings.\nPass --word_vectors, --character_models or both."
        raise InvalidOptionError(message, "word_vectors")
    return BiLstmTagger(system, collect_labels(records), embedders)


def load_predictor(directory: Path, manifest: ModelManifest, runtime: LoadingRuntime) -> BiLstmTagger:
    torch.set_num_threads(count_usable_cores())
    embedders = [_EMBEDDER_CLASSES[name](**config) for name, config in read_json(directory / _EMBEDDERS_FILE)]
    tagger = BiLstmTagger(manifest.system, manifest.labels, embedders)
    device = "cpu" if runtime == "int8" else get_local_device()
    load_model(tagger.network, directory / _WEIGHTS_FILE)
    tagger.network.to(device)
    if isinstance(embedders[-1], FirstSubwords) and runtime != "exact" and device == "cpu":
        tagger.enable_quantization(directory, embedders[-1])
    return tagger
