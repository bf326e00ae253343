"""Fine-tuning of an encoder and a linear classifier with cross-entropy: the LLM-EKA paper's tagger."""

import copy
import logging
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, PreTrainedTokenizerFast

from healthner.diagnostics import Diagnostics
from healthner.encoding.batching import IGNORE_INDEX, pad_sequences
from healthner.encoding.decoder import Decoder
from healthner.encoding.tweet_tokenizer import adapt_tokenizer
from healthner.encoding.windows import Backend, WindowedBatch, WindowEncoder, encode_tag_ids
from healthner.models.backends.torch_backend import TorchBackend
from healthner.models.base import Example, Learner, TrainerJob
from healthner.models.external.source import OWN_TAGS_KEY
from healthner.models.options import TransformerOptions
from healthner.models.partial_embedding import restrict_trainable_embeddings
from healthner.models.pretrained import (
    PAD_MULTIPLE,
    build_model_inputs,
    compute_window_length,
    load_encoder,
    load_tokenizer,
)
from healthner.models.transformer.hyperparameters import (
    LARGE_TRAINING_SET_SIZE,
    compute_default_arguments,
    compute_lr_multiplier,
)
from healthner.models.transformer.logit_biases import tune_logit_biases
from healthner.models.transformer.loss import TaggingLoss, get_default_consistency_weight
from healthner.models.transformer.parent import copy_classifier, list_model_labels, locate_parent
from healthner.models.transformer.pipeline_scoring import (
    STRATEGIES,
    CachingBackend,
    get_default_strategy,
    score_strategies,
)
from healthner.models.transformer.pruning import prune_feed_forward_units
from healthner.records import SCHEDULE, Record, Span, collect_labels, collect_mentions
from healthner.scoring.threshold import has_enough_spans_to_tune
from healthner.storage.atomic import read_json, write_json
from healthner.storage.model_manifest import DecodingConfig
from healthner.text.perturbation import MentionReplacer
from healthner.text.tag_schemes import convert_to_iob2, list_tags

logger = logging.getLogger(__name__)

_PRUNING_WINDOW_COUNT = 250
_DEFAULT_REPLACEMENT_RATE = 0.3
# A finished tagger needs few passes over the new tweets, and forgets more with each.
_CONTINUATION_PASS_COUNT = 3


class TransformerLearner(Learner):
    contains_text = False
    # The weight of the tag O in the loss.
    outside_weight = 1.0

    def __init__(self, options: TransformerOptions, records: Sequence[Record]) -> None:
        self.options = options
        self._parent = locate_parent(options)
        self.tags = list_tags(list_model_labels(records, self._parent))
        base_tokenizer = load_tokenizer(options.tokenizer_name or options.model_name_or_path)
        self.model = self._load_token_classifier()
        max_length = compute_window_length(self.model, base_tokenizer, options.max_length)
        # Only this class preserves a modified normalizer and pre-tokenizer when it is reloaded.
        self.tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=adapt_tokenizer(base_tokenizer.backend_tokenizer),
            model_max_length=compute_window_length(self.model, base_tokenizer, base_tokenizer.model_max_length),
            model_input_names=["input_ids", "attention_mask"],
            **{name: token for name, token in base_tokenizer.special_tokens_map.items() if name.endswith("_token")},
        )
        self.encoder = WindowEncoder(self.tokenizer.backend_tokenizer, max_length)
        self.decoder = Decoder(self.tags, options.decoding)
        self._backend: Backend = TorchBackend(self.model)
        self._strategy = get_default_strategy(self.tokenizer)
        if options.feed_forward_units is not None:
            windows = self._encode_records(records[:: 1 + len(records) // _PRUNING_WINDOW_COUNT]).windows
            prune_feed_forward_units(self.model, options.feed_forward_units, windows[:_PRUNING_WINDOW_COUNT])

    def _load_token_classifier(self) -> Any:
        # The `transformers` pipeline groups only B- and I- tags, so `id2label` has IOB2 names.
        names = list(map(convert_to_iob2, self.tags))
        model = load_encoder(
            AutoModelForTokenClassification,
            self.options,
            id2label=dict(enumerate(names)),
            label2id={name: names.index(name) for name in names},
            ignore_mismatched_sizes=True,
        )
        if self.options.reset_classifier or getattr(model.config, OWN_TAGS_KEY, None) != self.tags:
            # A classifier of the same size may have been trained for other labels.
            torch.nn.init.normal_(model.classifier.weight, std=0.02)
            torch.nn.init.zeros_(model.classifier.bias)
        if self._parent:
            copy_classifier(self._parent, model.classifier, self.tags)
        setattr(model.config, OWN_TAGS_KEY, self.tags)
        return model

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> TrainerJob:
        diagnostics, replacer = Diagnostics(), MentionReplacer(collect_mentions(train), self.options.swap_labels or ())
        single_use, early = (
            self._build_examples([record for record in train if record.meta.get(SCHEDULE) == name], diagnostics)[1]
            for name in ("once", "early")
        )
        train = [record for record in train if record.meta.get(SCHEDULE) not in ("once", "early")]
        batch, examples = self._build_examples(train, diagnostics)
        repeat_factor = len(train) / len({record.id for record in train})
        job = self._create_job(examples, development, diagnostics, repeat_factor, single_use, early)
        if self._parent and not single_use and not early:
            repeat_count = max(Counter(record.id for record in train).values())
            epoch_count = math.ceil(_CONTINUATION_PASS_COUNT / repeat_count)
            job.default_arguments = {**job.default_arguments, "num_train_epochs": epoch_count}
        if (rate := self.options.swap_rate) is None:
            rate = _DEFAULT_REPLACEMENT_RATE if len(train) >= LARGE_TRAINING_SET_SIZE else 0
        if self.options.swap_labels and not (rate and set(self.options.swap_labels) <= set(collect_labels(train))):
            logger.warning("--swap_labels needs a --swap_rate above 0, and labels that the training data has.")
        if rate:
            job.augment_examples = partial(
                self._perturb_examples,
                lambda record, rng: replacer.replace(record, rate, rng),
                train,
                batch,
                [*examples],
            )
        return job

    def _create_job(
        self,
        examples: list[Example],
        development: Sequence[Record],
        diagnostics: Diagnostics,
        repeat_factor: float = 1,
        single_use: Sequence[Example] = (),
        early: Sequence[Example] = (),
    ) -> TrainerJob:
        """`repeat_factor` is the mean number of times that `examples` contain a tweet."""
        config = self.model.config
        if (consistency_weight := self.options.consistency_weight) is None:
            consistency_weight = get_default_consistency_weight(config.num_hidden_layers)
        eval_batch, eval_examples = self._build_examples(development)
        restrict_trainable_embeddings(
            self.model, (example["input_ids"] for example in (*examples, *single_use, *early))
        )
        return TrainerJob(
            model=self.model,
            train_examples=examples,
            single_use_examples=list(single_use),
            early_examples=list(early),
            eval_examples=eval_examples,
            collate=self._collate,
            decode=partial(eval_batch.decode, decoder=self.decoder),
            default_arguments=compute_default_arguments(
                config, len(examples), repeat_factor, len(single_use), len(early)
            ),
            diagnostics=diagnostics,
            get_lr_multiplier=partial(compute_lr_multiplier, config.num_hidden_layers, self.options.layer_decay),
            compute_loss=TaggingLoss(self.tags, consistency_weight, outside_weight=self.outside_weight),
        )

    def finalize(self, development: Sequence[Record]) -> None:
        """Tune the model for the `transformers` pipeline. The decoder undoes that, so its spans do not change."""
        self._backend = backend = CachingBackend(self._backend)
        if has_enough_spans_to_tune(development):
            batch = self._encode_records(development)
            logit_biases = tune_logit_biases(
                self.tags, development, batch, batch.merge_window_logits(backend(batch.windows))
            )
            self.model.classifier.bias.data += torch.tensor(logit_biases, device=self.model.device)
            self.decoder = Decoder(self.tags, self.options.decoding, logit_biases)
            backend.add_biases(self.decoder.logit_biases)
            scores = self._score_strategies(development, list(dict.fromkeys([self._strategy, *STRATEGIES])))
            self._strategy = max(scores, key=scores.__getitem__)

    def score_pipeline(self, gold: Sequence[Record]) -> float:
        return self._score_strategies(gold, [self._strategy])[self._strategy]

    def _score_strategies(self, gold: Sequence[Record], strategies: Sequence[str]) -> dict[str, float]:
        # The pipeline configures truncation on its tokenizer, which `self.encoder` shares.
        return score_strategies(self.model, copy.deepcopy(self.tokenizer), self._backend, gold, strategies)

    def _perturb_examples(
        self,
        perturb: Callable[[Record, random.Random], Record],
        train: Sequence[Record],
        batch: WindowedBatch,
        examples: list[Example],
        rng: random.Random,
    ) -> list[Example]:
        """Mention replacement makes the model rely on context, which is its only evidence for an unseen mention."""
        augmented = list(examples)
        new_batch, new_examples = self._build_examples([perturb(record, rng) for record in train])
        # The number of examples must stay constant, so only single-window texts are replaced.
        for old_slices, new_slices in zip(batch.window_slices, new_batch.window_slices, strict=True):
            if len(old_slices) == len(new_slices) == 1:
                augmented[old_slices[0][0]] = new_examples[new_slices[0][0]]
        return augmented

    def _encode_records(self, records: Sequence[Record]) -> WindowedBatch:
        return self.encoder.encode([record.text_or_empty for record in records])

    def _build_examples(
        self, records: Sequence[Record], diagnostics: Diagnostics | None = None
    ) -> tuple[WindowedBatch, list[Example]]:
        batch = self._encode_records(records)
        labels = self.encoder.split_into_windows(batch, encode_tag_ids(records, batch.offsets, self.tags, diagnostics))
        return batch, [{"input_ids": ids, "labels": tags} for ids, tags in zip(batch.windows, labels, strict=True)]

    def _collate(self, examples: list[Example]) -> Example:
        inputs = build_model_inputs([example["input_ids"] for example in examples], self.model)
        labels = pad_sequences([example["labels"] for example in examples], IGNORE_INDEX, PAD_MULTIPLE)
        return inputs | {"labels": torch.from_numpy(labels)}

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.encoder.predict(texts, self._backend, self.decoder)

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return self.encoder.find_candidates(texts, self._backend, self.decoder)

    def save(self, directory: Path) -> DecodingConfig:
        self.model.save_pretrained(directory)
        self.tokenizer.save_pretrained(directory)
        # Inference Endpoints run transformers 4, which has the class only under this name.
        config_path = directory / "tokenizer_config.json"
        write_json(config_path, read_json(config_path) | {"tokenizer_class": "PreTrainedTokenizerFast"})
        return DecodingConfig(
            library="transformers",
            max_length=self.encoder.max_length,
            decoding=self.options.decoding,
            logit_biases=self.decoder.logit_biases.tolist(),
            aggregation_strategy=self._strategy,
        )
