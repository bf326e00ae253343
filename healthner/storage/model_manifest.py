"""The manifest of a trained model."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypedDict

from healthner.records import PipelineEntity
from healthner.scores import Scores
from healthner.storage.dataset_manifest import DatasetInfo
from healthner.storage.manifest import Manifest
from healthner.storage.serialization import map_to_key

# Hyperparameters and training set sizes, by the name that the model card shows.
RunSettings = dict[str, int | float | str]


class SplitRole(StrEnum):
    """How a training run used a split. Manifests store the values."""

    TRAINING = "learned"
    MODEL_SELECTION = "chose the checkpoint"
    TEST = "reported"
    BEFORE_BOUNDARY_CORRECTION = "before repair"


class WidgetExample(TypedDict):
    text: str
    output: list[PipelineEntity]


@dataclass(kw_only=True)
class RunSummary:
    """What the model card says about a training run. It contains no tweet, path or token."""

    base_model: str | None
    # None for an encoder from a local directory.
    base_model_id: str | None
    license: str | None
    dataset: DatasetInfo
    seed: int
    settings: RunSettings
    diagnostics: dict[str, int] = map_to_key("losses")
    # None once training has finished.
    checkpoint_step: int | None = map_to_key("checkpoint", nullable=True, default=None)
    scores: dict[str, Scores] = field(default_factory=dict)
    # A `SplitRole` value for each scored split.
    split_roles: dict[str, str] = map_to_key("roles", default_factory=dict)
    widget: list[WidgetExample] = field(default_factory=list)
    command: str | None = None
    library_versions: dict[str, str] | None = None
    # The strict F1 of the `transformers` pipeline, by split.
    pipeline_f1: dict[str, float] | None = None


@dataclass(kw_only=True)
class WordDecoding:
    scheme: Literal["iob1", "iob2", "bioes"]
    # Whether the model tags the later subwords of a mention too, so that they are evidence against a wrong one.
    pools_subwords: bool


@dataclass(kw_only=True)
class DecodingConfig:
    """How the logits of a `transformers` token classifier become spans. Other systems leave these fields unset."""

    library: Literal["transformers"] | None = None
    max_length: int | None = None
    decoding: Literal["viterbi", "argmax"] | None = None
    # A bias for each tag, or 0 if none was tuned.
    logit_biases: list[float] | float | None = map_to_key("shifts", default=None)
    # The tag of each logit, for a model that healthner did not train. Others have the BIOES tags of their labels.
    tags: list[str] | None = None
    # Set if words are decoded, and not subwords.
    word_decoding: WordDecoding | None = None
    # The argument of the `transformers` pipeline that suits the model.
    aggregation_strategy: str | None = None


@dataclass(kw_only=True)
class ModelManifest(DecodingConfig, Manifest):
    kind = "model"

    system: str
    labels: list[str]
    # Whether the files contain words of the training tweets.
    contains_text: bool = map_to_key("holds_text")
    # The files that loading needs. A push sends no other model file.
    files: list[str]
    # The relative paths of the other files that the run wrote. A later run replaces only these and `files`.
    local_files: list[str] | None = None
    min_score: float
    correction_steps: list[str] | None = map_to_key("repair", default=None)
    run: RunSummary


@dataclass(kw_only=True)
class EvaluationManifest(Manifest):
    """The manifest of a run that only evaluates a model."""

    kind = "evaluation"

    files: list[str]
