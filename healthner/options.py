"""Validation of options, whether they come from flags, a recipe or Python keywords.

An option is a dataclass field annotated as `Annotated[type, "help"]`. Its choices are a `Literal` type, or a tuple
after the help text.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from healthner.errors import InvalidOptionError

logger = logging.getLogger(__name__)

OptionsT = TypeVar("OptionsT")
# Unvalidated values by option name.
OptionValues = Mapping[str, Any]

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class OptionType(NamedTuple):
    # `list`, `dict`, or None for a single value.
    container: type | None
    item_type: type
    choices: tuple[str, ...] | None
    help_text: str


def parse_type_hint(hint: Any) -> OptionType:
    help_text, choices = "", []
    if get_origin(hint) is Annotated:
        hint, help_text, *choices = get_args(hint)
    if get_origin(hint) in (Union, UnionType):
        hint = next(member for member in get_args(hint) if member is not NoneType)
    if container := get_origin(hint) if get_origin(hint) in (list, dict) else None:
        hint = get_args(hint)[-1]
    if get_origin(hint) is Literal:
        hint, choices = str, [get_args(hint)]
    return OptionType(container, hint, choices[0] if choices else None, help_text)


def get_option_names(*option_classes: Any) -> list[str]:
    return list(dict.fromkeys(field.name for option_class in option_classes for field in fields(option_class)))


def select_options(option_class: type, values: OptionValues) -> OptionValues:
    """Return the items of `values` that are fields of `option_class`."""
    return {name: values[name] for name in get_option_names(option_class) if name in values}


def create_options(option_class: type[OptionsT], values: OptionValues) -> OptionsT:
    """Instantiate the dataclass `option_class`, converting each value to its field's type. None selects the default."""
    defaults = {field.name: field.default for field in fields(option_class)}  # type: ignore[arg-type]
    if unknown_names := [name for name in values if name not in defaults]:
        message = f"Unknown options or recipe keys: {', '.join(map(str, unknown_names))}."
        raise InvalidOptionError(f"{message}\nChoose from: {', '.join(defaults)}.", unknown_names[0])
    values = {name: value for name, value in values.items() if value is not None}
    for name, default in defaults.items():
        if default is MISSING and name not in values:
            raise InvalidOptionError(f"--{name} is required.\nPass it.", name)
    hints = get_type_hints(option_class, include_extras=True) if values else {}
    return option_class(**{name: convert_option(name, parse_type_hint(hints[name]), values[name]) for name in values})


def convert_option(name: str, option_type: OptionType, value: Any) -> Any:
    if option_type.container is None:
        return _convert_item(name, option_type, value)
    if option_type.container is dict and isinstance(value, Mapping):
        return {str(key): _convert_item(name, option_type, item) for key, item in value.items()}
    items = [_convert_item(name, option_type, item) for item in (value if _is_collection(value) else [value])]
    if option_type.container is list:
        return items
    if invalid_items := [item for item in items if "=" not in item]:
        raise InvalidOptionError(f"--{name} is {invalid_items[0]!r}.\nWrite each item as NAME=VALUE.", name)
    return dict(item.split("=", 1) for item in items)


def _is_collection(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def _convert_item(name: str, option_type: OptionType, value: object) -> Any:
    """Convert through text, since YAML parses `3e-5` as a string and flags are strings."""
    item_type, text = option_type.item_type, _format_value(value)
    if _is_collection(value):
        raise InvalidOptionError(f"--{name} is a {type(value).__name__}.\nPass a single value.", name)
    if option_type.choices:
        check_choice(name, text, option_type.choices)
    if item_type is Path:
        return Path(text).expanduser()
    try:
        return BOOLEANS[text.lower()] if item_type is bool else item_type(text)
    except (KeyError, ValueError):
        expected = {bool: "yes or no", int: "an integer"}.get(item_type, "a number")
        raise InvalidOptionError(f"--{name} is {text!r}.\nPass {expected}.", name) from None


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InvalidOptionError(f"--{name} is {value!r}.\nChoose from: {', '.join(choices)}.", name)


def check_minimum(name: str, value: float | None, minimum: float) -> None:
    if value is not None and not value >= minimum:
        raise InvalidOptionError(f"--{name} is {value}.\nPass {minimum} or more.", name)


def check_range(name: str, value: float | None, minimum: float, maximum: float) -> None:
    if value is not None and not minimum <= value <= maximum:
        raise InvalidOptionError(f"--{name} is {value}.\nPass a value from {minimum} to {maximum}.", name)


def warn_about_unused_options(options: object, requirements: Mapping[str, tuple[str, object]]) -> None:
    """`requirements` gives, for an option of the dataclass `options`, what it needs and whether that holds."""
    defaults = {field.name: field.default for field in fields(options)}  # type: ignore[arg-type]
    for name, (requirement, is_met) in requirements.items():
        if not is_met and name in defaults and getattr(options, name) != defaults[name]:
            logger.warning("--%s has no effect without %s.", name, requirement)


def format_flags(values: OptionValues) -> list[str]:
    """Return the command-line arguments that set `values`."""
    flags = []
    for name, value in values.items():
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)]
        elif value is not None:
            flags.append(f"--{name}={_format_value(value)}")
    return flags


def _format_value(value: object) -> str:
    # YAML parses an unquoted `no` as false.
    return "no" if value is False else str(value)
