"""Recipes: YAML files whose keys are option names."""

from collections.abc import Sequence
from pathlib import Path

from healthner.errors import InvalidOptionError, RecipeError
from healthner.options import OptionValues
from healthner.storage.locations import get_asset_directory


def load_recipe(name: str | Path, descendants: Sequence[tuple[Path, str]] = ()) -> OptionValues:
    """`name` is a path or a packaged recipe's name, and may end in `:VARIANT`. `descendants` extend it."""
    import yaml

    file_name, variant = _split_variant(name)
    path = _find_recipe(file_name)
    if (key := (path.resolve(), variant)) in descendants:
        raise RecipeError(f"{path} extends itself, directly or through another recipe.\nCorrect its `extends`.")
    try:
        recipe = yaml.safe_load(path.read_bytes()) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise RecipeError(f"{path} is not valid YAML: {error}\nCorrect that line.") from None
    if not isinstance(recipe, dict):
        raise RecipeError(f"{path} is not a YAML mapping.\nWrite one `option: value` pair on each line.")
    variants = recipe.pop("variants", None) or {}
    if not isinstance(variants, dict) or not all(isinstance(values, dict) for values in variants.values()):
        raise RecipeError(
            f"{path}: `variants` is not a mapping of mappings.\nWrite `NAME: {{option: value}}` under it."
        )
    if variant and variant not in variants:
        raise RecipeError(
            f"{path} has no variant {variant!r}.\nChoose from: {', '.join(map(str, variants)) or 'none'}."
        )
    recipe |= variants.get(variant, {})
    if parent_name := recipe.pop("extends", None):
        sibling_path = path.parent / str(parent_name)
        recipe = {**load_recipe(sibling_path if sibling_path.is_file() else parent_name, [*descendants, key]), **recipe}
    return recipe


def is_recipe(name: str) -> bool:
    """A directory takes precedence over a packaged recipe of the same name."""
    paths = _list_recipe_paths(_split_variant(name)[0])
    return not Path(name).is_dir() and any(path.is_file() and path.suffix in (".yaml", ".yml") for path in paths)


def _split_variant(name: str | Path) -> tuple[str, str]:
    file_name, colon, variant = str(name).rpartition(":")
    return (file_name, variant) if colon and not Path(name).is_file() else (str(name), "")


def _list_recipe_paths(name: str) -> list[Path]:
    return [Path(name), get_asset_directory("recipes") / f"{name.removeprefix('recipes/').removesuffix('.yaml')}.yaml"]


def _find_recipe(name: str) -> Path:
    for path in _list_recipe_paths(name):
        if path.is_file():
            return path
    directory = get_asset_directory("recipes")
    names = sorted(path.relative_to(directory).with_suffix("").as_posix() for path in directory.rglob("*.yaml"))
    raise RecipeError(f"There is no recipe {name}.\nPass a YAML file, or one of: {', '.join(names)}.")


def load_recipe_options(name: str | Path | None, given_values: OptionValues) -> OptionValues:
    """Return the recipe's options, after checking that the option under its `needs` key is set in `given_values`."""
    recipe = dict(load_recipe(name)) if name else {}
    required_name = recipe.pop("needs", None)
    if required_name and not recipe.get(str(required_name)) and given_values.get(str(required_name)) is None:
        raise InvalidOptionError(f"The recipe {name} needs --{required_name}.\nPass that flag.", required_name)
    return recipe
