"""An ensemble's run: train the members that are recipes, select the ensemble's settings, then evaluate and save it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from healthner.corpora.splits import Corpus, load_corpus
from healthner.diagnostics import log_diagnostics
from healthner.errors import InvalidOptionError
from healthner.hardware import is_main_process
from healthner.models.ensemble.learner import EnsembleLearner
from healthner.models.ensemble.member import MEMBERS_DIRECTORY, assign_member_names
from healthner.models.loading import SavedModel, locate_model
from healthner.models.options import EnsembleOptions
from healthner.models.trainable import TrainableModel
from healthner.records import collect_labels
from healthner.storage.atomic import copy_files
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.recipes import is_recipe
from healthner.training.data_mixing import TrainingSet
from healthner.training.member_runs import plan_member_runs
from healthner.training.options import TrainingConfig
from healthner.training.owned_files import OwnedFiles
from healthner.training.run_directory import INPUT_FILES_KEY, RunDirectory
from healthner.training.run_output import (
    TrainingResult,
    check_output_files,
    create_summary,
    evaluate_and_save,
    open_repository,
)
from healthner.training.training_digests import check_held_out, write_digests

logger = logging.getLogger(__name__)


def run_ensemble(config: TrainingConfig, train_system: Callable[[TrainingConfig], object]) -> TrainingResult:
    """`train_system` runs the training of one member."""
    run_options, options = config.run, config.model
    assert isinstance(options, EnsembleOptions)
    specs = _get_specs_by_name(options.members or [])
    directory = RunDirectory(run_options.output_dir, run_options.overwrite_output_dir)
    recipes = {name: spec for name, spec in specs.items() if is_recipe(spec)}
    models = {spec: locate_model(spec) for name, spec in specs.items() if name not in recipes}
    corpus = load_corpus(run_options, run_options.seed, run_options.held_out_splits)
    check_output_files(directory, config, corpus, (file for model in models.values() for file in model.list_files()))
    summary = create_summary(config, corpus, TrainingSet(corpus.train, {}, corpus.diagnostics))
    _check_members(models, corpus, summary.dataset.name)
    runs = plan_member_runs(recipes, config, corpus, directory)
    contains_text = any(run.contains_text for run in runs) or any(m.manifest.contains_text for m in models.values())
    repository = open_repository(run_options, contains_text or "list" in (options.repair or ()), summary)
    with directory.lock():
        directory.prepare_run({"system": run_options.system, INPUT_FILES_KEY: []})
        for run in runs:
            run.train(train_system)
        if not is_main_process():
            return TrainingResult(directory.path, {}, {}, summary.settings, corpus.diagnostics)
        trained = {run.name: str(run.config.run.output_dir) for run in runs}
        _check_members({name: locate_model(path) for name, path in trained.items()}, corpus, summary.dataset.name)
        logger.info("\n".join(corpus.describe_splits()))
        log_diagnostics(corpus.diagnostics)
        model = TrainableModel(
            run_options.system, replace(options, members=[*(specs | trained).values()]), corpus.train
        )
        assert isinstance(learner := model.learner, EnsembleLearner)
        learner.build_job(corpus.train, corpus.selection_records).fit()
        model.post_processor = replace(model.post_processor, min_score=learner.min_score)
        summary = replace(summary, settings=summary.settings | learner.settings)
        write_local_files = partial(_write_local_files, learner.models)
        summary = evaluate_and_save(model, summary, corpus, run_options, directory, repository, write_local_files)
    if repository:
        repository.upload(directory.path, "Add the trained model")
    return TrainingResult(directory.path, summary.scores, summary.split_roles, summary.settings, corpus.diagnostics)


def _get_specs_by_name(specs: list[str]) -> dict[str, str]:
    specs = [str(Path(spec).resolve()) if Path(spec).is_dir() else spec for spec in specs]
    if len(set(specs)) < max(2, len(specs)):
        raise InvalidOptionError(
            f"An ensemble needs two or more distinct members, and has: {', '.join(specs) or 'none'}.\n"
            "List each trained model or recipe once.",
            "members",
        )
    return dict(zip(assign_member_names(specs), specs, strict=True))


def _check_members(models: dict[str, SavedModel], corpus: Corpus, dataset_name: str | None) -> None:
    labels = collect_labels(corpus.train)
    for name, model in models.items():
        model.match_labels(name, labels)
        check_held_out(name, model, corpus, dataset_name)


def _write_local_files(models: dict[str, SavedModel], directory: Path) -> None:
    """Add the rest of each member's run, such as its scores and predictions, so that it is a complete model."""
    write_digests(directory, [], (model.directory for model in models.values()))
    for name, model in models.items():
        paths = OwnedFiles(model.directory).list_paths() - {MANIFEST_FILE, *model.manifest.files}
        existing_paths = (path for path in paths if (model.directory / path).is_file())
        copy_files(existing_paths, model.directory, directory / MEMBERS_DIRECTORY / name)
