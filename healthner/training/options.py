"""The options of a training run, and their separation from TrainingArguments."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from healthner.corpora.splits import HELD_OUT_SPLITS, CorpusOptions
from healthner.errors import InvalidOptionError
from healthner.formats.options import ReadOptions
from healthner.hub.repository import PushOptions
from healthner.models.options import ModelOptions
from healthner.models.registry import (
    DEFAULT_SYSTEM,
    ENSEMBLE_SYSTEM,
    MODEL_OPTION_CLASSES,
    SYSTEMS,
    create_model_options,
    is_foreign_option,
)
from healthner.options import (
    BOOLEANS,
    OptionValues,
    check_minimum,
    check_range,
    create_options,
    get_option_names,
    select_options,
    warn_about_unused_options,
)
from healthner.storage.recipes import load_recipe_options
from healthner.training.arguments import resolve_argument_values
from healthner.training.data_mixing import MixingOptions
from healthner.training.example_flags import translate_example_flags
from healthner.training.revisions import pin_run_revision

logger = logging.getLogger(__name__)

_EVALUATION_OPTIONS = (
    "output_dir", "overwrite_output_dir", "do_train", "do_eval", "do_predict", "dataset_name", "validation_file",
    "test_file", "model_name_or_path", "min_score", "max_eval_samples", "max_predict_samples", "cache_dir", "token",
)  # fmt: skip


@dataclass(kw_only=True)
class DownloadOptions:
    help_heading = "downloads from the Hub"

    cache_dir: Annotated[Path | None, "the directory for models and datasets (default: the Hub cache)"] = None
    token: Annotated[str | None, "the access token (default: that of `hf auth login`, or HF_TOKEN)"] = None


@dataclass(kw_only=True)
class RunOptions(CorpusOptions, MixingOptions, PushOptions, DownloadOptions):
    output_dir: Annotated[Path, "the directory for the model, its scores and its predictions"]
    overwrite_output_dir: Annotated[bool, "replace a model or an unfinished run there"] = False
    system: Annotated[str, "the model architecture", tuple(SYSTEMS)] = DEFAULT_SYSTEM
    seed: Annotated[int, "the random seed"] = 42
    do_train: Annotated[bool | None, "train (default: unless --do_eval or --do_predict is passed alone)"] = None
    do_eval: Annotated[bool | None, "score the validation split (default: unless another --do_ flag is passed)"] = None
    do_predict: Annotated[bool | None, "predict the test split (default: likewise)"] = None
    resume_from_checkpoint: Annotated[str | None, "a checkpoint (default: the last one in --output_dir)"] = None
    push_to_hub: Annotated[bool, "push each checkpoint, and the final model"] = False
    hub_model_id: Annotated[str | None, "the repository to push to"] = None
    language: Annotated[str | None, "the card's language code, such as en or es (default: the dataset's)"] = None
    license: Annotated[str | None, "the card's licence id (default: the dataset's)"] = None
    label_definitions: Annotated[dict[str, str] | None, "LABEL=DEFINITION for the card (default: the dataset's)"] = None
    unlabelled_file: Annotated[list[str] | None, "tweets for the --teacher to label"] = None
    widget_text: Annotated[list[str] | None, "example texts for the card (default: built-in ones)"] = None

    @property
    def is_training(self) -> bool:
        return not (self.do_eval or self.do_predict) if self.do_train is None else self.do_train

    @property
    def held_out_splits(self) -> list[str]:
        """The --do_ flags that are passed name either all the steps to run, or the splits to leave out."""
        flags = (self.do_eval, self.do_predict)
        default = False in flags or not any((self.do_train, *flags))
        return [s for s, flag in zip(HELD_OUT_SPLITS, flags, strict=True) if (default if flag is None else flag)]

    @property
    def named_checkpoint(self) -> Path | None:
        """As in the Trainer, `true` means the last checkpoint."""
        name = self.resume_from_checkpoint
        return Path(name).expanduser() if name and name.lower() not in BOOLEANS else None

    def list_added_files(self) -> list[Path]:
        return list(map(Path, [*(self.augmented_file or ()), *(self.unlabelled_file or ())]))

    def select_shared_values(self) -> OptionValues:
        """Return the options that give an ensemble's members the same splits, seed and card as the ensemble."""
        values = {
            name: getattr(self, name) for name in (*get_option_names(CorpusOptions), "seed", "language", "license")
        }
        flags = zip(("do_eval", "do_predict"), HELD_OUT_SPLITS, strict=True)
        return values | {flag: False for flag, split in flags if split not in self.held_out_splits}


class TrainingConfig(NamedTuple):
    run: RunOptions
    model: ModelOptions
    # The TrainingArguments that the user or the recipe set.
    arguments: OptionValues
    # For an ensemble, the other options that the user or the recipe set for the training of its members.
    member_values: OptionValues
    # Every option that the user or the recipe set.
    given_values: OptionValues


def resolve_config(recipe: str | Path | None, values: OptionValues) -> TrainingConfig:
    """Merge `values` over the recipe's, validate them, and group them by consumer."""
    recipe_values, values = _resolve_aliases(load_recipe_options(recipe, values), values)
    model_names = get_option_names(*MODEL_OPTION_CLASSES)
    option_names = {*get_option_names(RunOptions), *model_names}
    arguments = resolve_argument_values(
        *(
            {name: value for name, value in source.items() if name not in option_names}
            for source in (recipe_values, values)
        )
    )
    run_options = create_options(RunOptions, select_options(RunOptions, {**recipe_values, **values}))
    system = run_options.system
    if system != recipe_values.get("system", DEFAULT_SYSTEM):
        # The user chose another system than the recipe's, and cannot remove the recipe's options for that one.
        recipe_values = {name: value for name, value in recipe_values.items() if not is_foreign_option(name, system)}
    merged = {**recipe_values, **values}
    model_options = create_model_options(system, {n: merged[n] for n in model_names if merged.get(n) is not None})
    member_names = [*model_names, *get_option_names(MixingOptions), "unlabelled_file"] * (system == ENSEMBLE_SYSTEM)
    member_values = {n: merged[n] for n in member_names if merged.get(n) is not None and not hasattr(model_options, n)}
    if run_options.unlabelled_file and not merged.get("teacher") and system != ENSEMBLE_SYSTEM:
        raise InvalidOptionError("--unlabelled_file needs a tagger to label it.\nPass --teacher.", "teacher")
    _check_ranges({**vars(run_options), **vars(model_options)})
    if run_options.is_training:
        _warn_about_unused_options(run_options, model_options)
    else:
        _check_evaluation_options({name: value for name, value in values.items() if value is not None})
    if run_options.named_checkpoint and not SYSTEMS[system].uses_trainer:
        message = f"The system {system} has no checkpoints of its own.\nRemove --resume_from_checkpoint."
        raise InvalidOptionError(message, "resume_from_checkpoint")
    given_values = {name: value for name, value in merged.items() if value is not None}
    arguments = _remove_managed_arguments(arguments, run_options)
    return TrainingConfig(run_options, model_options, arguments, member_values, given_values)


def _resolve_aliases(recipe_values: OptionValues, values: OptionValues) -> tuple[OptionValues, OptionValues]:
    """Translate the example script's flags, and move each revision into the name of the repository that it pins."""
    recipe_values = translate_example_flags(recipe_values)
    if values.get("model_revision") and not values.get("model_name_or_path"):
        values = {**values, "model_name_or_path": recipe_values.get("model_name_or_path")}
    values = translate_example_flags(values)
    return recipe_values, {**values, **pin_run_revision({**recipe_values, **values})}


def _check_ranges(values: OptionValues) -> None:
    for name in ("min_score", "dropout", "swap_rate", "layer_decay", "max_f1_loss"):
        check_range(name, values.get(name), 0, 1)
    for name in ("negative_share", "augmented_limit", "remixes", "consistency_weight"):
        check_minimum(name, values.get(name), 0)


def _warn_about_unused_options(options: RunOptions, model_options: ModelOptions) -> None:
    requirements: dict[str, tuple[str, object]] = {"shots_seed": ("--shots", options.shots)}
    for name in ("hub_model_id", *get_option_names(PushOptions)):
        requirements[name] = ("--push_to_hub", options.push_to_hub)
    for name in ("augmented_limit", "augmented_mode"):
        requirements[name] = ("--augmented_file", options.augmented_file)
    warn_about_unused_options(options, requirements)
    teacher = getattr(model_options, "teacher", None)
    warn_about_unused_options(model_options, {"remixes": ("--teacher", teacher)})
    for name in ("swap_rate", "swap_labels"):
        if teacher and getattr(model_options, name):
            logger.warning("--%s has no effect with --teacher, which uses --remixes.", name)


def _check_evaluation_options(values: OptionValues) -> None:
    """A command of `run_ner.py` often keeps its training flags when --do_train is removed, so those only warn."""
    if values.get("push_to_hub"):
        raise InvalidOptionError("Nothing is trained, so nothing is pushed.\nUse `healthner push`.", "push_to_hub")
    if unused_names := [name for name in values if name not in (*get_option_names(ReadOptions), *_EVALUATION_OPTIONS)]:
        logger.warning("Nothing is trained, so these have no effect: %s", ", ".join(f"--{n}" for n in unused_names))


def _remove_managed_arguments(arguments: OptionValues, options: RunOptions) -> OptionValues:
    """healthner pushes by itself, so the Trainer does not get the arguments for that."""
    if arguments.get("hub_private_repo") is False and not options.public:
        message = "--hub_private_repo false requests a public repository.\nPass --public instead."
        raise InvalidOptionError(message, "hub_private_repo")
    for name in arguments:
        if name.startswith("hub_") and name != "hub_private_repo":
            message = f"--{name} is not supported: --push_to_hub pushes every checkpoint to main.\nRemove it."
            raise InvalidOptionError(message, name)
    return {name: value for name, value in arguments.items() if name != "hub_private_repo"}
