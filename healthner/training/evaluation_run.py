"""A run that evaluates a trained model, and trains nothing."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from healthner.corpora.splits import list_corpus_files, load_evaluation_corpus
from healthner.diagnostics import Diagnostics, log_diagnostics
from healthner.errors import InvalidOptionError, ModelError, OutputExistsError
from healthner.hardware import is_main_process
from healthner.models.loading import SavedModel, locate_model
from healthner.models.postprocessing import PostProcessor
from healthner.storage.model_manifest import SplitRole
from healthner.training.evaluation import Evaluation, evaluate_model
from healthner.training.example_outputs import check_requested_splits, list_example_output_names, write_example_outputs
from healthner.training.mapped_predictor import load_mapped_predictor
from healthner.training.options import TrainingConfig
from healthner.training.prediction_files import list_prediction_names
from healthner.training.run_directory import RunDirectory


def run_evaluation(config: TrainingConfig) -> tuple[Path, Evaluation | None, Diagnostics]:
    """Return the model's directory, the evaluation if this is the main process, and the diagnostics."""
    model_values = {**vars(config.model), **config.member_values}
    options, model = config.run, _locate_trained_model(model_values.get("model_name_or_path"))
    model_directory = model.source_directory or model.directory
    if options.output_dir.resolve() == model_directory.resolve():
        message = f"{options.output_dir} is the model's directory, whose scores its card reports."
        raise OutputExistsError(f"{message}\nChoose another --output_dir.")
    if not is_main_process():
        return model_directory, None, Diagnostics()
    directory = RunDirectory(options.output_dir, options.overwrite_output_dir, is_evaluation=True)
    corpus = load_evaluation_corpus(options, options.held_out_splits, model.manifest.labels)
    check_requested_splits(options, corpus)
    log_diagnostics(corpus.diagnostics)
    names = list_prediction_names(corpus.held_out, bool(model.manifest.correction_steps))
    directory.check_files([*names, *list_example_output_names(options)], list_corpus_files(options))
    post_processor = PostProcessor.load(model.directory, model.manifest, config.model.min_score)
    predict = load_mapped_predictor(model, options, chain(*corpus.held_out.values()))
    with directory.lock(), directory.stage_files() as staging_directory:
        evaluation = evaluate_model(predict, post_processor, corpus)
        evaluation.write(staging_directory)
        write_example_outputs(staging_directory, evaluation, options)
        directory.install_files(staging_directory)
    # A split that has the name of the model's selection split is probably that split.
    roles = {split: role for split, role in model.manifest.run.split_roles.items() if role == SplitRole.MODEL_SELECTION}
    split_roles = {split: roles.get(split, role) for split, role in evaluation.split_roles.items()}
    return model_directory, replace(evaluation, split_roles=split_roles), corpus.diagnostics


def _locate_trained_model(name: str | None) -> SavedModel:
    hint = (
        "Without --do_train, the run only evaluates: pass a trained model as --model_name_or_path, or add --do_train."
    )
    if not name:
        raise InvalidOptionError(f"There is no model to evaluate.\n{hint}", "model_name_or_path")
    try:
        return locate_model(name)
    except ModelError as error:
        raise type(error)(f"{error}\n{hint}") from None
