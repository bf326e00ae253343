"""sklearn-crfsuite fits the CRF. Its weights are saved as JSON, and applied with NumPy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from healthner.diagnostics import Diagnostics
from healthner.encoding.batching import pad_sequences
from healthner.encoding.decoder import Decoder
from healthner.encoding.viterbi import build_constraints
from healthner.models.base import Learner, Runtime, RuntimeInfo, SolverJob
from healthner.models.crf.compounds import CompoundSplitter
from healthner.models.crf.features import (
    CONTEXT_OFFSETS,
    CONTEXT_SIZE,
    PADDING_TOKENS,
    extract_context_features,
    extract_features,
    extract_sequence_features,
)
from healthner.models.options import ModelOptions
from healthner.records import Record, Span, collect_labels
from healthner.storage.atomic import read_json, write_json
from healthner.storage.model_manifest import DecodingConfig, ModelManifest
from healthner.text.normalization import mask_html_escapes
from healthner.text.tag_schemes import Offsets, encode_spans, list_tags
from healthner.text.tokenization import strip_separator

_WEIGHTS_FILE = "crf.json"
_MAX_CACHED_TOKENS = 200_000


class CrfWeights(TypedDict):
    # By "OFFSET:FEATURE", then by tag.
    features: dict[str, dict[str, float]]
    # By previous tag, then by tag.
    transitions: dict[str, dict[str, float]]
    # Whether the features were extracted with HTML escapes decoded.
    decodes_html: NotRequired[bool]
    # The arguments of CompoundSplitter.
    terms: NotRequired[list[str]]
    whole_words: NotRequired[list[str]]


class FeatureCrf(Learner):
    contains_text = True

    def __init__(self, labels: Sequence[str], weights: CrfWeights | None = None) -> None:
        self.runtime = RuntimeInfo(runtime="exact")
        self._tags = list_tags(labels)
        self._set_weights(weights or CrfWeights(features={}, transitions={}))

    def _set_weights(self, weights: CrfWeights) -> None:
        self._weights, tag_ids = weights, {tag: index for index, tag in enumerate(self._tags)}
        constraints = build_constraints(self._tags)
        matrix = constraints.matrix.copy()
        for previous_tag, tag_weights in weights["transitions"].items():
            for tag, weight in tag_weights.items():
                matrix[tag_ids[previous_tag], tag_ids[tag]] += weight
        self._decoder = Decoder(self._tags, transitions=replace(constraints, matrix=matrix))
        self._splitter = CompoundSplitter(weights.get("terms", ()), weights.get("whole_words", ()))
        self._feature_ids: dict[str, int] = {}
        # Indexed by (feature id, context offset, tag). Feature id 0 is for features with no weight.
        self._emissions = np.zeros((len(weights["features"]) + 1, len(CONTEXT_OFFSETS), len(self._tags)), np.float32)
        for feature, tag_weights in weights["features"].items():
            offset, _, name = feature.partition(":")
            feature_id = self._feature_ids.setdefault(name, len(self._feature_ids) + 1)
            for tag, weight in tag_weights.items():
                self._emissions[feature_id, CONTEXT_OFFSETS.index(int(offset)), tag_ids[tag]] = weight
        self._clear_cache()

    def _clear_cache(self) -> None:
        self._token_ids: dict[str, int] = {}
        # The sum of each cached token's emissions, indexed by (token id, context offset, tag).
        self._token_scores = np.zeros((0, len(CONTEXT_OFFSETS), len(self._tags)), np.float32)
        # The result of `_measure_token` for each cached token.
        self._token_lengths = np.zeros((0, 2), np.intp)

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> SolverJob:
        self._splitter = CompoundSplitter.from_records(train)
        diagnostics, sentences, tags = Diagnostics(), [], []
        for record in train:
            if tokens := self._splitter.split_text(mask_html_escapes(record.text_or_empty)):
                sentences.append(tokens)
                offsets = _compute_offsets(np.array(list(map(_measure_token, tokens)))).tolist()
                tags.append(encode_spans(offsets, record.spans, diagnostics=diagnostics))
        # With few tweets, full regularization would prevent learning.
        regularization = min(1, len(train) / 200)
        return SolverJob(fit=partial(self._fit, sentences, tags, regularization), diagnostics=diagnostics)

    def _fit(self, sentences: list[list[str]], tags: list[list[str]], regularization: float) -> None:
        from sklearn_crfsuite import CRF

        # CRFsuite's labels must be ASCII words.
        aliases = {tag: f"t{index}" for index, tag in enumerate(self._tags)}
        tags_by_alias = {alias: tag for tag, alias in aliases.items()}
        crf = CRF(c1=0.05 * regularization, c2=0.1 * regularization, max_iterations=100, all_possible_transitions=True)
        crf.fit(
            map(extract_sequence_features, sentences),
            [[aliases[tag] for tag in sequence] for sequence in tags],
        )
        terms, whole_words = self._splitter.terms, sorted(self._splitter.whole_words)
        weights = CrfWeights(features={}, transitions={}, decodes_html=True, terms=terms, whole_words=whole_words)
        for (feature, alias), weight in crf.state_features_.items():
            weights["features"].setdefault(feature, {})[tags_by_alias[alias]] = weight
        for (previous_alias, alias), weight in crf.transition_features_.items():
            weights["transitions"].setdefault(tags_by_alias[previous_alias], {})[tags_by_alias[alias]] = weight
        self._set_weights(weights)

    def predict(self, texts: Sequence[str]) -> list[list[Span]]:
        return self._decoder.decode(texts, *self._compute_logits(texts))

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return self._decoder.find_candidates(texts, *self._compute_logits(texts))

    def _compute_logits(self, texts: Sequence[str]) -> tuple[list[Offsets], list[np.ndarray]]:
        # All texts form one padded sequence. Each slice selects a text, counting from after the leading padding.
        tokens, text_slices = list(PADDING_TOKENS), []
        masked_texts = map(mask_html_escapes, texts) if self._weights.get("decodes_html") else texts
        for text_tokens in map(self._splitter.split_text, masked_texts):
            start = len(tokens) - CONTEXT_SIZE
            text_slices.append(slice(start, start + len(text_tokens)))
            tokens += text_tokens + PADDING_TOKENS
        token_ids = self._lookup_tokens(tokens)
        length, columns = len(token_ids) - 2 * CONTEXT_SIZE, range(len(CONTEXT_OFFSETS))
        logits = np.add.reduce([self._token_scores[token_ids[column : column + length], column] for column in columns])
        for names, visible_offsets in extract_context_features(tokens):
            feature_ids = np.fromiter(map(self._feature_ids.get, names, repeat(0)), np.intp, len(names))
            for offset in visible_offsets:
                column = CONTEXT_OFFSETS.index(offset)
                logits += self._emissions[feature_ids[column : column + length], column]
        token_lengths = self._token_lengths[token_ids[CONTEXT_SIZE:]]
        offsets = _compute_offsets(token_lengths)
        text_starts = offsets[:, 1] - token_lengths[:, 0] + 1
        text_offsets: list[Any] = [offsets[rows] - text_starts[rows.start] for rows in text_slices]
        return text_offsets, [logits[rows] for rows in text_slices]

    def _lookup_tokens(self, tokens: list[str]) -> np.ndarray:
        """Return the id of each token, after adding the new ones to the cache."""
        if len(self._token_ids) > _MAX_CACHED_TOKENS:
            self._clear_cache()
        if new_tokens := list(set(tokens).difference(self._token_ids)):
            self._token_ids.update(zip(new_tokens, count(len(self._token_ids))))
            feature_ids = [
                list(map(self._feature_ids.get, chain(*extract_features(token)), repeat(0))) for token in new_tokens
            ]
            scores = sum(self._emissions[column] for column in pad_sequences(feature_ids, 0).T)
            lengths = list(map(_measure_token, new_tokens))
            self._token_scores = np.concatenate([self._token_scores, scores])
            self._token_lengths = np.concatenate([self._token_lengths, lengths])
        return np.fromiter(map(self._token_ids.__getitem__, tokens), np.intp, len(tokens))

    def save(self, directory: Path) -> DecodingConfig:
        write_json(directory / _WEIGHTS_FILE, self._weights)
        return DecodingConfig()


def _measure_token(token: str) -> tuple[int, int]:
    """Return the token's length with its separator, and without it."""
    return len(token), len(strip_separator(token))


def _compute_offsets(token_lengths: np.ndarray) -> np.ndarray:
    """`token_lengths` has the rows of `_measure_token`. A text's first token has one extra space."""
    ends = np.cumsum(token_lengths[:, 0]) - 1
    return np.stack([ends - token_lengths[:, 1], ends], axis=1)


def create_learner(system: str, options: ModelOptions, records: Sequence[Record]) -> FeatureCrf:
    return FeatureCrf(collect_labels(records))


def load_predictor(directory: Path, manifest: ModelManifest, runtime: Runtime) -> FeatureCrf:
    return FeatureCrf(manifest.labels, read_json(directory / _WEIGHTS_FILE))
