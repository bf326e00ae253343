"""The training runs of an ensemble's members. A finished one is reused when the ensemble's run resumes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from healthner.corpora.splits import Corpus
from healthner.errors import InvalidOptionError
from healthner.hardware import is_main_process, release_freed_memory
from healthner.models.registry import DEFAULT_SYSTEM, ENSEMBLE_SYSTEM, SYSTEMS, is_foreign_option
from healthner.options import OptionValues, get_option_names
from healthner.storage.fingerprints import compute_digest, get_file_stats, make_mismatch_error
from healthner.storage.model_manifest import ModelManifest
from healthner.storage.recipes import load_recipe
from healthner.training.data_mixing import MixingOptions
from healthner.training.fingerprint import compute_run_fingerprint
from healthner.training.options import TrainingConfig, resolve_config
from healthner.training.run_directory import RunDirectory

logger = logging.getLogger(__name__)


@dataclass
class MemberRun:
    name: str
    config: TrainingConfig

    @property
    def contains_text(self) -> bool:
        """Before training, only a transformer is known to store no words of its tweets."""
        return self.config.run.system != DEFAULT_SYSTEM or "list" in (self.config.model.repair or ())

    def train(self, train_system: Callable[[TrainingConfig], object]) -> None:
        options = self.config.run
        if ModelManifest.read(options.output_dir):
            logger.info("The member %s is already trained.", self.name)
        elif is_main_process() or SYSTEMS[options.system].uses_trainer:
            logger.info("Training the member %s", self.name)
            train_system(self.config)
            release_freed_memory()


def plan_member_runs(
    recipes: dict[str, str], config: TrainingConfig, corpus: Corpus, directory: RunDirectory
) -> list[MemberRun]:
    """Validate the options of each of `recipes`, given by member name, before any of them is trained."""
    unused_names = [*config.member_values, *config.arguments]
    runs = []
    for name, recipe in recipes.items():
        values = _select_values(recipe, config)
        unused_names = [unused_name for unused_name in unused_names if unused_name not in values]
        member_config = resolve_config(recipe, {**values, "output_dir": directory.path})
        output_directory = _locate_run(name, member_config, corpus, directory, config.run.overwrite_output_dir)
        run_options = replace(member_config.run, output_dir=output_directory)
        runs.append(MemberRun(name, member_config._replace(run=run_options)))
    if unused_names:
        raise InvalidOptionError(
            f"--{unused_names[0]} applies to no member that this run trains.\nRemove it.", unused_names[0]
        )
    return runs


def _select_values(recipe: str, config: TrainingConfig) -> OptionValues:
    """Return the options of the ensemble's run that the member `recipe` accepts."""
    recipe_values = load_recipe(recipe)
    if (system := recipe_values.get("system", DEFAULT_SYSTEM)) == ENSEMBLE_SYSTEM:
        raise InvalidOptionError(f"The member {recipe} is an ensemble's recipe.\nList its members instead.", "members")
    values = {name: value for name, value in config.member_values.items() if not is_foreign_option(name, system)}
    if not {**recipe_values, **values}.get("teacher"):
        values.pop("unlabelled_file", None)
    uses_trainer = system in SYSTEMS and SYSTEMS[system].uses_trainer
    return {**config.run.select_shared_values(), **values, **(config.arguments if uses_trainer else {})}


def _locate_run(name: str, config: TrainingConfig, corpus: Corpus, directory: RunDirectory, overwrite: bool) -> Path:
    """The path contains a digest of all that determines the member's weights."""
    mixing = [getattr(config.run, option_name) for option_name in get_option_names(MixingOptions)]
    file_stats = [get_file_stats(path) for path in config.run.list_added_files() if path.exists()]
    fingerprint = compute_run_fingerprint(config, [corpus.train, *corpus.held_out.values()])
    path = directory.member_directory / compute_digest([fingerprint, mixing, file_stats]) / name
    earlier_runs = directory.member_directory.glob(f"*/{name}")
    if not overwrite and not path.exists() and any(map(_has_progress, earlier_runs)):
        raise make_mismatch_error(directory.path, [f"the options or data of {name}"], "--overwrite_output_dir")
    return path


def _has_progress(run_directory: Path) -> bool:
    return bool(ModelManifest.read(run_directory)) or any(run_directory.glob("checkpoints/checkpoint-*"))
