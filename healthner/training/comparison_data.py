"""The gold split of a comparison, and the predictions of the systems that are not training runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from healthner.corpora.sources import is_repository_name, open_source
from healthner.corpora.splits import (
    DEVELOPMENT,
    HELD_OUT_SPLITS,
    CorpusOptions,
    list_corpus_files,
    load_corpus,
    load_evaluation_corpus,
)
from healthner.diagnostics import log_diagnostics
from healthner.errors import InvalidOptionError, SourceNotFoundError
from healthner.models.loading import locate_model
from healthner.models.postprocessing import PostProcessor
from healthner.options import create_options, get_option_names
from healthner.records import Record
from healthner.scoring.alignment import ScoringReader
from healthner.scoring.bootstrap import Run
from healthner.scoring.metrics import AlignedPrediction
from healthner.storage.dataset_manifest import DatasetInfo
from healthner.storage.model_manifest import ModelManifest, SplitRole
from healthner.training.example_flags import translate_example_flags
from healthner.training.mapped_predictor import load_mapped_predictor
from healthner.training.options import DownloadOptions
from healthner.training.prediction_files import get_predictions_path, read_predictions
from healthner.training.seed_runs import group_flags

# In order of preference.
_DEFAULT_SPLITS = ("test", "validation", DEVELOPMENT)


@dataclass(kw_only=True)
class DataOptions(CorpusOptions, DownloadOptions):
    pass


@dataclass
class GoldSplit:
    name: str
    role: str
    records: list[Record]
    info: DatasetInfo

    @classmethod
    def read(cls, run_directory: Path, split: str | None) -> "GoldSplit":
        """Read the gold that a training run saved with its predictions."""
        manifest = ModelManifest.read(run_directory)
        assert manifest
        saved_splits = (name for name in _DEFAULT_SPLITS if get_predictions_path(run_directory, name).exists())
        split = split or next(saved_splits, DEVELOPMENT)
        records = [prediction.gold for prediction in read_predictions(run_directory, split)]
        return cls(split, manifest.run.split_roles[split], records, manifest.run.dataset)


def parse_data_flags(flags: Sequence[str]) -> tuple[DataOptions, list[str]]:
    """Return the options among `flags` that describe the data, and the other flags."""
    values, other_flags = {}, []
    for name, (flag, *arguments) in group_flags(flags):
        if name in (*get_option_names(DataOptions), "text_column_name", "task_name"):
            arguments = flag.split("=", 1)[1:] + arguments
            values[name] = arguments[0] if len(arguments) == 1 else arguments
        else:
            other_flags.append(flag)
    return create_options(DataOptions, translate_example_flags(values)), other_flags


def load_gold_split(options: DataOptions, split: str | None, run_directory: Path | None) -> GoldSplit:
    """Read the data that `options` name. Without any, take the gold of `run_directory`."""
    if not list_corpus_files(options):
        if run_directory:
            return GoldSplit.read(run_directory, split)
        raise InvalidOptionError("There is no gold to score against.\nPass --dataset_name or --test_file.", "test_file")
    if split == DEVELOPMENT:
        corpus = load_corpus(options, seed=0)
    else:
        # A label that is renamed may be one of a model's or a file's, and not of the gold's.
        corpus = load_evaluation_corpus(options, HELD_OUT_SPLITS, options.rename_labels or ())
    log_diagnostics(corpus.diagnostics)
    labelled = corpus.labelled_held_out
    split = split or next((name for name in _DEFAULT_SPLITS if labelled.get(name)), "test")
    if not labelled.get(split):
        raise SourceNotFoundError(f"The data has no labelled {split} split.\nChoose another --split.")
    role = SplitRole.MODEL_SELECTION if split == corpus.selection_split else SplitRole.TEST
    return GoldSplit(split, role.value, labelled[split], corpus.info)


def predict_split(spec: str, gold: GoldSplit, options: DataOptions) -> Run:
    """`spec` is a file of predictions, or a model."""
    if Path(spec).is_dir() or is_repository_name(spec):
        model, texts = locate_model(spec), [record.text_or_empty for record in gold.records]
        predict, post_processor = (
            load_mapped_predictor(model, options, gold.records),
            PostProcessor.load(model.directory, model.manifest),
        )
        return list(map(AlignedPrediction, gold.records, map(post_processor.apply, texts, predict(texts))))
    reader = ScoringReader(options, gold.name)
    run = reader.read_predictions(gold.records, open_source(spec))
    log_diagnostics(reader.diagnostics)
    return run
