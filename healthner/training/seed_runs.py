"""Training of recipes over several seeds, each run in a subprocess so that its memory is released."""

import logging
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from healthner.errors import InvalidOptionError, OutputExistsError, TrainingError
from healthner.models.registry import DEFAULT_SYSTEM, is_foreign_option
from healthner.options import format_flags
from healthner.storage.atomic import read_json, write_json
from healthner.storage.model_manifest import ModelManifest
from healthner.storage.recipes import load_recipe_options

logger = logging.getLogger(__name__)

# Records the recipe's flags and the user's, so that a finished run is reused only for the same ones.
_FLAGS_FILE = "flags.json"


def train_recipes(
    recipes: Mapping[str, str], train_flags: Sequence[str], seeds: Sequence[int], output_directory: Path
) -> dict[str, list[Path]]:
    """Return the run directories for each name in `recipes`. A model option goes only to the systems that have it."""
    flag_groups = group_flags(train_flags)
    given = dict(flag_groups)
    if hub_names := [name for name in given if name.startswith(("push_to_hub", "hub_"))]:
        raise InvalidOptionError(
            "A comparison pushes nothing.\nPush one of its runs with `healthner push`.", hub_names[0]
        )
    for name in given.keys() & {"seed"}:
        raise InvalidOptionError(f"A comparison trains each recipe once for each of --seeds.\nRemove --{name}.", name)
    recipe_values = {name: load_recipe_options(recipe, given) for name, recipe in recipes.items()}
    given_system = given["system"][-1].rpartition("=")[2] if "system" in given else None
    systems = {name: given_system or values.get("system", DEFAULT_SYSTEM) for name, values in recipe_values.items()}
    # An option that no system has is passed on, so that training rejects it.
    rejected_names = {name for name in given if all(is_foreign_option(name, system) for system in systems.values())}
    run_directories = {}
    for name, recipe in recipes.items():
        groups = (
            group for key, group in flag_groups if key in rejected_names or not is_foreign_option(key, systems[name])
        )
        arguments = [recipe, *(argument for group in groups for argument in group)]
        recorded_flags = [*format_flags(recipe_values[name]), *remove_flag(train_flags, "token")]
        directory = output_directory / name.replace(":", "-").replace("/", "-")
        run_directories[name] = [
            _train_seed(arguments, recorded_flags, seed, directory) for seed in dict.fromkeys(seeds)
        ]
    return run_directories


def group_flags(flags: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Return each option's name with its arguments: the flag and its values."""
    groups: list[tuple[str, list[str]]] = []
    for argument in flags:
        if argument.startswith("--") or not groups:
            groups.append((argument.removeprefix("--").partition("=")[0], []))
        groups[-1][1].append(argument)
    return groups


def remove_flag(flags: Sequence[str], name: str) -> list[str]:
    return [argument for key, group in group_flags(flags) if key != name for argument in group]


def _train_seed(arguments: list[str], recorded_flags: list[str], seed: int, recipe_directory: Path) -> Path:
    directory = recipe_directory / f"seed-{seed}"
    flags_path = directory / _FLAGS_FILE
    if ModelManifest.read(directory):
        if not flags_path.exists() or read_json(flags_path) != recorded_flags:
            raise OutputExistsError(
                f"{directory} contains a run with other flags.\nChoose another --output_dir, or delete it."
            )
        return directory
    logger.info("Training %s", directory)
    write_json(flags_path, recorded_flags)
    command = [sys.executable, "-m", "healthner", "train", *arguments, f"--seed={seed}", f"--output_dir={directory}"]
    if status := subprocess.run(command, stdout=sys.__stderr__, check=False).returncode:
        raise TrainingError(
            f"Training {directory} failed with exit status {status}; see above.\nThe same command resumes."
        )
    return directory
