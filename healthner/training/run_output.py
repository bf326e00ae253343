"""What every training run produces: its summary, its scores and files, and its Hub repository."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from healthner.corpora.splits import Corpus, list_corpus_files
from healthner.diagnostics import Diagnostics, format_diagnostics
from healthner.formats.label_mapper import check_label_definitions
from healthner.hardware import is_main_process
from healthner.hub.cards import CARD_FILE, render_model_metadata
from healthner.hub.repository import Repository
from healthner.models.registry import SYSTEMS
from healthner.models.trainable import TrainableModel
from healthner.records import collect_labels
from healthner.scores import Scores
from healthner.storage.hub_access import split_revision
from healthner.storage.model_manifest import DecodingConfig, ModelManifest, RunSettings, RunSummary
from healthner.training.data_mixing import TrainingSet
from healthner.training.evaluation import evaluate_model, predict_widget_examples, score_pipeline
from healthner.training.example_outputs import check_requested_splits, list_example_output_names, write_example_outputs
from healthner.training.options import RunOptions, TrainingConfig
from healthner.training.prediction_files import list_prediction_names
from healthner.training.provenance import format_command, list_library_versions
from healthner.training.run_directory import RunDirectory
from healthner.training.training_digests import DIGESTS_FILE


@dataclass(frozen=True)
class TrainingResult:
    """The outcome of `train_model`.

    Attributes:
        model_directory: The saved model, for `Tagger.from_pretrained`.
        scores: The scores on each labelled held-out split. Empty in all but the main process of a distributed run.
        split_roles: For each scored split, "reported" if it is a test split, or how training used it.
        settings: The effective hyperparameters, and the sizes of the training data.
        diagnostics: Counts of what was skipped or changed, such as gold spans that the tokenizer cannot express.
    """

    model_directory: Path
    scores: dict[str, Scores]
    split_roles: dict[str, str]
    settings: RunSettings
    diagnostics: Diagnostics


def check_output_files(
    directory: RunDirectory, config: TrainingConfig, corpus: Corpus, model_files: Iterable[Path] = ()
) -> None:
    """`model_files` are further inputs of the run."""
    options = config.run
    check_requested_splits(options, corpus)
    predictions = list_prediction_names(corpus.held_out or ["train"], bool(config.model.repair))
    predictions += list_example_output_names(options)
    inputs = [*list_corpus_files(options), *options.list_added_files(), *model_files]
    directory.check_files([CARD_FILE, DIGESTS_FILE, *SYSTEMS[options.system].file_names, *predictions], inputs)


def open_repository(options: RunOptions, contains_text: bool, summary: RunSummary) -> Repository | None:
    if not options.push_to_hub or not is_main_process():
        return None
    repo_id = options.hub_model_id or options.output_dir.name
    card = render_model_metadata(summary, DecodingConfig(), repo_id)
    return Repository(repo_id, ModelManifest.kind, contains_text, card, options)


def create_summary(config: TrainingConfig, corpus: Corpus, training_set: TrainingSet) -> RunSummary:
    options, info = config.run, corpus.info
    encoder_name: str | None = getattr(config.model, "model_name_or_path", None)
    local_encoder = Path(encoder_name) if encoder_name and Path(encoder_name).exists() else None
    shots = {"shots": options.shots} if options.shots else {}
    return RunSummary(
        base_model=local_encoder.name if local_encoder else encoder_name,
        base_model_id=split_revision(encoder_name)[0] if encoder_name and not local_encoder else None,
        license=options.license or info.license,
        dataset=replace(
            info,
            name=info.name or info.hub_id or "a private corpus",
            language=options.language or info.language,
            label_definitions=_collect_label_definitions(options, corpus),
        ),
        seed=options.seed,
        settings={"training tweets": len(corpus.train), **training_set.added_counts, **shots},
        diagnostics=format_diagnostics(training_set.diagnostics),
        command=format_command(config.given_values),
        library_versions=list_library_versions(),
    )


def _collect_label_definitions(options: RunOptions, corpus: Corpus) -> dict[str, str] | None:
    """A label that was renamed, or that another was renamed to, may no longer have the corpus's meaning."""
    check_label_definitions(options.label_definitions, collect_labels(corpus.train))
    renamed = {name for pair in (options.rename_labels or {}).items() for name in pair}
    definitions = {label: text for label, text in (corpus.info.label_definitions or {}).items() if label not in renamed}
    return definitions | (options.label_definitions or {}) or None


def evaluate_and_save(
    model: TrainableModel,
    summary: RunSummary,
    corpus: Corpus,
    options: RunOptions,
    directory: RunDirectory,
    repository: Repository | None,
    write_local_files: Callable[[Path], None],
) -> RunSummary:
    """Return `summary` with the scores. `write_local_files` adds files that are not pushed to the given directory."""
    evaluation = evaluate_model(model.learner.predict, model.post_processor, corpus)
    model.post_processor = evaluation.post_processor
    widget = predict_widget_examples(model, options.widget_text, summary.dataset.language)
    summary = replace(summary, scores=evaluation.scores, split_roles=evaluation.split_roles, widget=widget)
    summary.pipeline_f1 = score_pipeline(model, corpus) or None
    repo_id = repository.repo_id if repository else directory.path.name
    with directory.stage_model(model, summary, repo_id) as staging_directory:
        evaluation.write(staging_directory)
        write_example_outputs(staging_directory, evaluation, options)
        write_local_files(staging_directory)
        directory.install_files(staging_directory)
    return summary
