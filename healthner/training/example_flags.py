"""The flags of the token-classification example in `transformers` that are not options of healthner's own."""

import logging
from dataclasses import dataclass
from typing import Annotated

from healthner.errors import InvalidOptionError
from healthner.options import OptionValues, create_options, get_option_names, select_options
from healthner.storage.hub_access import pin_model_revision

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class ExampleFlags:
    help_heading = "the other flags of the run_ner.py in transformers' examples"

    text_column_name: Annotated[str | None, "the same as --text_column"] = None
    max_seq_length: Annotated[int | None, "the same as --max_length"] = None
    model_revision: Annotated[str | None, "the branch, tag or commit of --model_name_or_path"] = None
    task_name: Annotated[str | None, "reads the tags from the column TASK_NAME_tags"] = None
    use_auth_token: Annotated[bool | None, "always applies"] = None
    ignore_mismatched_sizes: Annotated[bool | None, "always applies"] = None
    overwrite_cache: Annotated[bool | None, "always applies"] = None
    return_entity_level_metrics: Annotated[bool | None, "always applies"] = None
    label_all_tokens: Annotated[bool | None, "always applies"] = None
    pad_to_max_length: Annotated[bool | None, "not supported"] = None
    preprocessing_num_workers: Annotated[int | None, "not supported"] = None
    trust_remote_code: Annotated[bool | None, "not supported"] = None


_ALIASES = {"text_column_name": "text_column", "max_seq_length": "max_length"}
_CONSTANT_BEHAVIOURS = {
    "use_auth_token": "the token of `hf auth login` is used",
    "ignore_mismatched_sizes": "a classifier for other labels is replaced",
    "overwrite_cache": "each run tokenizes its data again",
    "return_entity_level_metrics": "the scores include each label's",
    "label_all_tokens": "every subword is labelled, since a mention may start or end inside a word",
}
_REFUSAL_REASONS = {
    "pad_to_max_length": "batches are grouped by length, and further padding would only slow them",
    "preprocessing_num_workers": "the tokenizer already runs on every core, in one process",
    "trust_remote_code": "healthner never runs a repository's code",
}


def translate_example_flags(values: OptionValues) -> OptionValues:
    """Replace each of `ExampleFlags` in `values` with the option that has its meaning."""
    flags = create_options(ExampleFlags, select_options(ExampleFlags, values))
    _check_fixed_behaviours(flags)
    translated = {name: value for name, value in values.items() if name not in get_option_names(ExampleFlags)}
    for alias, name in _ALIASES.items():
        if (value := getattr(flags, alias)) is not None:
            if translated.get(name) not in (None, value):
                raise InvalidOptionError(f"--{alias} and --{name} are one option, and differ.\nPass one.", alias)
            translated[name] = value
    if flags.task_name and flags.task_name.lower() != "ner" and not translated.get("label_column_name"):
        translated["label_column_name"] = f"{flags.task_name.lower()}_tags"
    if flags.model_revision:
        translated["model_name_or_path"] = pin_model_revision(values.get("model_name_or_path"), flags.model_revision)
    return translated


def _check_fixed_behaviours(flags: ExampleFlags) -> None:
    for name, reason in _REFUSAL_REASONS.items():
        if getattr(flags, name):
            raise InvalidOptionError(f"--{name} is not supported: {reason}.\nRemove it.", name)
    for name, behaviour in _CONSTANT_BEHAVIOURS.items():
        if (value := getattr(flags, name)) is not None:
            level = logging.INFO if value else logging.WARNING
            logger.log(level, "--%s always applies: %s.", name, behaviour)
