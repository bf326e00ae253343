"""A training run: prepare the data, build the job, run it, then evaluate, save and push the model."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from healthner.corpora.instances import find_shots_seed
from healthner.corpora.splits import Corpus, load_corpus, read_unlabelled_records
from healthner.diagnostics import format_diagnostics, log_diagnostics
from healthner.hardware import is_main_process, set_openmp_spin_count
from healthner.hub.repository import Repository
from healthner.models.base import SolverJob, TrainerJob
from healthner.models.loading import SavedModel
from healthner.models.options import TransformerOptions
from healthner.models.registry import ENSEMBLE_SYSTEM
from healthner.models.trainable import TrainableModel
from healthner.models.transformer.parent import locate_parent
from healthner.records import Record, Span
from healthner.scoring.threshold import has_enough_spans_to_tune
from healthner.storage.hub_access import configure_downloads
from healthner.storage.model_manifest import RunSettings, RunSummary
from healthner.training.arguments import build_arguments
from healthner.training.continuation import build_continued_training_set, find_unannotated_labels
from healthner.training.data_mixing import TrainingSet, build_training_set
from healthner.training.evaluation_run import run_evaluation
from healthner.training.fingerprint import compute_run_fingerprint
from healthner.training.options import RunOptions, TrainingConfig, resolve_config
from healthner.training.run_directory import RunDirectory
from healthner.training.run_output import (
    TrainingResult,
    check_output_files,
    create_summary,
    evaluate_and_save,
    open_repository,
)
from healthner.training.training_digests import write_digests
from healthner.training.weight_averaging import average_with_initial_weights

logger = logging.getLogger(__name__)


def train_model(recipe: str | Path | None = None, **options: Any) -> TrainingResult:
    """Train a tagger, evaluate it on each held-out split, and save it. After an interruption, the same call resumes.

    Args:
        recipe: A YAML file of options, or the name of a packaged one, such as "crf" or "flair-t:xrl".
        **options: The flags of `healthner train`, including the fields of `transformers.TrainingArguments`. They
            override the recipe. It needs `output_dir`; `dataset_name` or `train_file`; and, for a system with an
            encoder, `model_name_or_path`. With `do_train=False`, that is any token classifier, which is only
            evaluated.

    Returns:
        The model's directory and its scores.

    Raises:
        InvalidOptionError: An option is unknown, missing or invalid, or belongs to another system.
        RecipeError: The recipe is missing or malformed.
        SourceNotFoundError: The data does not exist.
        InvalidDataError: The data is invalid, or has no labelled span.
        ModelError: The encoder or the teacher cannot be loaded.
        OutputExistsError: `output_dir` contains a model, or a file of the user's that the run would replace. For a
            different unfinished run, it is a `ResumeMismatchError`.
        HubError: With `push_to_hub`, the push is not permitted or failed. After a failed upload, the model is saved.
    """
    set_openmp_spin_count()
    config = resolve_config(recipe, options)
    with configure_downloads(config.run.cache_dir, config.run.token):
        return _execute_run(config)


def _execute_run(config: TrainingConfig) -> TrainingResult:
    if not config.run.is_training:
        model_directory, evaluation, diagnostics = run_evaluation(config)
        scores, split_roles = (evaluation.scores, evaluation.split_roles) if evaluation else ({}, {})
        return TrainingResult(model_directory, scores, split_roles, {}, diagnostics)
    config = config._replace(run=_resolve_shots_seed(config.run))
    if config.run.system == ENSEMBLE_SYSTEM:
        from healthner.training.ensemble_run import run_ensemble

        return run_ensemble(config, _train_system)
    return _train_system(config)


def build_ensemble(models: Sequence[str | Path], **options: Any) -> TrainingResult:
    """Combine trained models into one, which runs the cheapest first and stops once a tweet's spans are certain.

    Args:
        models: Two or more model directories or Hub ids. A recipe among them is trained first.
        **options: As in `train_model`. It needs `output_dir`, and the data options that trained the models.
            `max_f1_loss` is the strict F1 that early exit may cost on the model-selection split.

    Returns:
        The ensemble's directory and its scores, with early exit. `settings` has the members and the exit threshold.

    Raises:
        DataMismatchError: A model has other labels than the data, or was trained on its model-selection split.
        HealthnerError: As in `train_model`.
    """
    return train_model(system=ENSEMBLE_SYSTEM, members=models, **options)


def _train_system(config: TrainingConfig) -> TrainingResult:
    run_options = config.run
    directory = RunDirectory(run_options.output_dir, run_options.overwrite_output_dir)
    corpus = load_corpus(run_options, run_options.seed, run_options.held_out_splits)
    check_output_files(directory, config, corpus)
    if parent := locate_parent(config.model):
        corpus = replace(corpus, unannotated_labels=find_unannotated_labels(corpus, parent))
        training_set = build_continued_training_set(corpus, parent, run_options, run_options.seed)
    else:
        is_transformer = isinstance(config.model, TransformerOptions)
        training_set = build_training_set(corpus, run_options, run_options.seed, is_transformer=is_transformer)
    _log_training_set(corpus, training_set)

    model, records = _create_model(config, training_set.records, parent), training_set.records
    if config.model.min_score is None and not has_enough_spans_to_tune(corpus.selection_records):
        min_score = parent.manifest.min_score if parent else model.learner.default_min_score
        model.post_processor = replace(model.post_processor, min_score=min_score)
    if run_options.unlabelled_file:
        records = records + read_unlabelled_records(run_options.unlabelled_file, corpus, run_options.encoding)
    summary = create_summary(config, corpus, training_set)
    repository = open_repository(run_options, model.contains_text, summary)
    with directory.lock():
        fingerprint = compute_run_fingerprint(config, [records, *corpus.held_out.values()])
        if run_options.named_checkpoint:
            checkpoint: str | None = directory.prepare_named_checkpoint(run_options.named_checkpoint, fingerprint)
        else:
            checkpoint = directory.prepare_run(fingerprint)
        job = model.learner.build_job(records, corpus.selection_records)
        log_diagnostics(job.diagnostics)
        if isinstance(job, TrainerJob):
            job.decode = partial(_decode_scored_spans, job.decode, corpus)
        callbacks = [_create_push_callback(model, summary, directory, repository)] if repository else []
        # No score would show that unannotated labels are forgotten. A new label needs the trained weights.
        is_averaged = parent and corpus.unannotated_labels and model.labels == parent.manifest.labels
        with average_with_initial_weights(job.model) if is_averaged and isinstance(job, TrainerJob) else nullcontext():
            run_settings = _run_job(job, config, corpus.selection_records, directory, checkpoint, callbacks)
        settings = summary.settings | run_settings
        model.learner.finalize([] if corpus.unannotated_labels else corpus.selection_records)

        diagnostics = training_set.diagnostics + job.diagnostics
        summary = replace(summary, settings=settings, diagnostics=format_diagnostics(diagnostics))
        if is_main_process():
            write_local_files = partial(write_digests, records=training_set.records, ancestors=_list_ancestors(config))
            summary = evaluate_and_save(model, summary, corpus, run_options, directory, repository, write_local_files)
    if repository:
        repository.upload(directory.path, "Add the trained model")
    return TrainingResult(directory.path, summary.scores, summary.split_roles, settings, diagnostics)


def _resolve_shots_seed(options: RunOptions) -> RunOptions:
    """By default, train on the sample that the instances were generated from, whatever the seed of the run."""
    if not options.shots or options.shots_seed is not None:
        return options
    if (shots_seed := find_shots_seed(options.augmented_file or ())) not in (None, options.seed):
        logger.info("Using --shots_seed %s, the sample that the instances were generated from.", shots_seed)
    return replace(options, shots_seed=shots_seed)


def _list_ancestors(config: TrainingConfig) -> list[Path]:
    names = (getattr(config.model, option_name, None) for option_name in ("model_name_or_path", "teacher"))
    return [Path(name).expanduser() for name in names if name]


def _log_training_set(corpus: Corpus, training_set: TrainingSet) -> None:
    added = [f"{name}: {count:,} tweets, for training" for name, count in training_set.added_counts.items()]
    logger.info("\n".join(corpus.describe_splits() + added))
    log_diagnostics(training_set.diagnostics)


def _create_model(config: TrainingConfig, records: Sequence[Record], parent: SavedModel | None) -> TrainableModel:
    from transformers import set_seed

    set_seed(config.run.seed)
    return TrainableModel(config.run.system, config.model, records, parent)


def _decode_scored_spans(
    decode: Callable[[list[Any]], list[list[Span]]], corpus: Corpus, logits: list[Any]
) -> list[list[Span]]:
    return corpus.select_scored_spans(decode(logits))


def _create_push_callback(
    model: TrainableModel, summary: RunSummary, directory: RunDirectory, repository: Repository
) -> Any:
    from healthner.training.callbacks import CheckpointPushCallback

    return CheckpointPushCallback(model, summary, directory, repository)


def _run_job(
    job: TrainerJob | SolverJob,
    config: TrainingConfig,
    development: Sequence[Record],
    directory: RunDirectory,
    checkpoint: str | None,
    callbacks: Sequence[Any],
) -> RunSettings:
    if isinstance(job, SolverJob):
        if config.arguments:
            names = ", ".join(f"--{name}" for name in config.arguments)
            logger.warning(
                "The system %s does not use the Trainer, so these have no effect: %s", config.run.system, names
            )
        job.fit()
        return {}
    from healthner.training.trainer import run_trainer

    if checkpoint:
        logger.info("Resuming from %s", checkpoint)
    arguments = build_arguments(job, directory.checkpoint_directory, config.run.seed, config.arguments)
    return run_trainer(job, arguments, development, checkpoint, callbacks)
