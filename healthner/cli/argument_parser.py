"""Derivation of a command's arguments from its function's signature, so that each is declared once.

Positional parameters become positional arguments, and keyword-only parameters become flags, annotated as in
`healthner.options`. `**options: Annotated[Any, OptionClass, ...]` adds the fields of those classes, and receives only
the flags that the user gave. A parameter `recipe` takes an optional first argument, and `extra_flags` all unknown ones.
"""

import argparse
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args, get_type_hints

from healthner.errors import InvalidOptionError
from healthner.options import BOOLEANS, OptionType, convert_option, parse_type_hint

_REQUIRED = inspect.Parameter.empty


def bind_arguments(function: Callable[..., None], program: str, argv: list[str]) -> Callable[[], None]:
    parameters = dict(inspect.signature(function).parameters)
    takes_recipe, takes_extra_flags = (parameters.pop(name, None) is not None for name in ("recipe", "extra_flags"))
    usage = "%(prog)s [RECIPE] --output_dir OUTPUT_DIR [flags]" if takes_recipe else None
    parser = argparse.ArgumentParser(program, usage, inspect.getdoc(function), allow_abbrev=False)
    values: dict[str, object] = {}
    if takes_recipe:
        values["recipe"], argv = (argv[0], argv[1:]) if argv and not argv[0].startswith("-") else (None, argv)
    hints = get_type_hints(function, include_extras=True)
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            _add_option_classes(parser, get_args(hints[name])[1:], has_recipe=bool(values.get("recipe")))
        else:
            flag = f"--{name}" if parameter.kind is parameter.KEYWORD_ONLY else name
            _add_argument(parser, flag, parse_type_hint(hints[name]), parameter.default)
    argv = _add_boolean_flag_values(list(map(_normalize_flag, argv)), parser)
    if takes_extra_flags:
        namespace, values["extra_flags"] = parser.parse_known_args(argv)
    else:
        namespace = parser.parse_intermixed_args(argv)
    return partial(function, **vars(namespace), **values)


def _normalize_flag(argument: str) -> str:
    """As in HfArgumentParser, a hyphen in a flag's name is an underscore."""
    name, separator, value = argument.partition("=")
    return f"--{name[2:].replace('-', '_')}{separator}{value}" if name.startswith("--") else argument


def _add_boolean_flag_values(argv: list[str], parser: argparse.ArgumentParser) -> list[str]:
    """A boolean flag takes the next argument only if that is a boolean, so that a path may follow the flag."""
    flags = {flag for action in parser._actions if action.const is True for flag in action.option_strings}
    return [
        f"{argument}=yes" if argument in flags and following.lower() not in BOOLEANS else argument
        for argument, following in zip(argv, [*argv[1:], ""], strict=False)
    ]


def _add_option_classes(parser: argparse.ArgumentParser, option_classes: Sequence[Any], has_recipe: bool) -> None:
    """The fields that a class with a `help_heading` declares form one group in the help."""
    for owner in dict.fromkeys(owner for option_class in option_classes for owner in option_class.__mro__):
        group = parser.add_argument_group(owner.help_heading) if "help_heading" in vars(owner) else parser
        for name, hint in inspect.get_annotations(owner).items():
            default = owner.__dataclass_fields__[name].default
            if default is dataclasses.MISSING:
                default = None if has_recipe else _REQUIRED
            _add_argument(group, f"--{name}", parse_type_hint(hint), default)


def _add_argument(parser: argparse._ActionsContainer, flag: str, option_type: OptionType, default: object) -> None:
    """An omitted flag is left out of the namespace, so that a recipe's value or the default applies."""
    settings: dict[str, Any] = {"choices": option_type.choices}
    if flag.startswith("--"):
        settings |= {"default": argparse.SUPPRESS, "required": default is _REQUIRED}
    if option_type.container is dict:
        settings |= {"nargs": "+", "metavar": "NAME=VALUE"}
    elif option_type.container is list:
        settings["nargs"] = "*" if flag.startswith("--") else "+"
    elif option_type.item_type is bool:
        settings |= {"nargs": "?", "const": True, "metavar": "yes|no"}
    help_text = option_type.help_text + ("" if default in (_REQUIRED, None, False) else f" (default: {default})")
    parser.add_argument(
        flag, action=_ConvertAction, option_type=option_type, help=help_text.replace("%", "%%"), **settings
    )


class _ConvertAction(argparse.Action):
    def __init__(self, option_type: OptionType, **settings: Any) -> None:
        super().__init__(**settings)
        self._option_type = option_type

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, values: Any, flag: str | None = None) -> None:
        try:
            setattr(namespace, self.dest, convert_option(self.dest, self._option_type, values))
        except InvalidOptionError as error:
            parser.error(str(error))
