"""The interfaces of a system.

A system is a module with two functions, listed in `registry.py`:
    create_learner(system, options, records) -> Learner
    load_predictor(directory, manifest, runtime) -> Predictor
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, Protocol, TypedDict

from healthner.diagnostics import Diagnostics
from healthner.options import OptionValues
from healthner.records import Record, Span
from healthner.storage.model_manifest import DecodingConfig

Runtime = Literal["auto", "exact"]
# "int8" is "auto" as on a machine without a GPU.
LoadingRuntime = Literal["auto", "exact", "int8"]
# The features of one training example, or of one collated batch, by name.
Example = dict[str, Any]


class RuntimeInfo(TypedDict):
    """How a loaded model runs."""

    runtime: Literal["int8", "fp16", "exact"]
    # Why the quantized model is not used.
    reason: NotRequired[str]
    # The strict F1 of the quantized model's spans against the full-precision model's.
    agreement: NotRequired[float]
    # The directory of the export.
    folder: NotRequired[str]
    # For an ensemble, each member's runtime, in the order in which they run. `runtime` is that of the last.
    members: NotRequired[Mapping[str, str]]


class LossContext(NamedTuple):
    # The number of label elements that are not ignored, over all accumulated batches and processes, if it is known.
    label_count: Any
    # The share of the training steps that are done.
    progress: float
    label_smoothing: float


@dataclass(kw_only=True)
class TrainerJob:
    """What the Trainer needs to fit a network. `model(**collate(examples))` returns `loss` and `logits`."""

    model: Any
    train_examples: list[Example]
    eval_examples: list[Example]
    collate: Callable[[list[Example]], Example]
    # Converts the logits of `eval_examples`, in order, to the spans of each development record.
    decode: Callable[[list[Any]], list[list[Span]]]
    # TrainingArguments that suit this network. The user's options override them.
    default_arguments: OptionValues
    # Counts of the gold spans that cannot be learned.
    diagnostics: Diagnostics
    # Maps a parameter's name to the factor on its learning rate.
    get_lr_multiplier: Callable[[str], float] = lambda name: 1.0
    # Returns a variant of `train_examples`, with the same count and similar lengths, for an epoch.
    augment_examples: Callable[[random.Random], list[Example]] | None = None
    augments_last_epoch: bool = False
    # These displace some of `train_examples` in each of the first epochs, so that training ends on the gold tweets.
    early_examples: list[Example] = field(default_factory=list)
    # Each is trained on once, instead of one of `train_examples`. Each epoch has an equal share of them.
    single_use_examples: list[Example] = field(default_factory=list)
    # Replaces the model's loss. It takes the logits and the labels.
    compute_loss: Callable[[Any, Any, LossContext], Any] | None = None


@dataclass(kw_only=True)
class SolverJob:
    """Training by the system's own solver, without the Trainer or checkpoints."""

    fit: Callable[[], None]
    diagnostics: Diagnostics


class Predictor(Protocol):
    runtime: RuntimeInfo

    def predict(self, texts: Sequence[str]) -> list[list[Span]]: ...

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        """Return each text's possible spans, sorted by offset. They may overlap, and each score is a probability."""


class Learner(Protocol):
    """Training calls `build_job`, runs the job, and then calls `finalize`."""

    # Whether the saved model contains words of the training tweets.
    contains_text: bool
    # The threshold if the model-selection split has too few spans to tune one.
    default_min_score: float = 0

    def build_job(self, train: Sequence[Record], development: Sequence[Record]) -> TrainerJob | SolverJob: ...

    def finalize(self, development: Sequence[Record]) -> None:
        """Tune whatever depends on the trained weights. By default, nothing does."""
        return

    def predict(self, texts: Sequence[str]) -> list[list[Span]]: ...

    def score_pipeline(self, gold: Sequence[Record]) -> float | None:
        """Return the strict F1 of the `transformers` pipeline, if that can run this model."""
        return None

    def save(self, directory: Path) -> DecodingConfig:
        """Write the model's files, and return the manifest fields that `load_predictor` needs."""
