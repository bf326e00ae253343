"""The list of systems, with each one's module and options."""

import importlib
from types import ModuleType
from typing import NamedTuple

from healthner.errors import FormatVersionError, InvalidOptionError
from healthner.models.options import (
    BiLstmOptions,
    EnsembleOptions,
    FlairTransformerOptions,
    ModelOptions,
    TransformerOptions,
)
from healthner.options import OptionValues, create_options, get_option_names, select_options


class System(NamedTuple):
    module_name: str
    option_class: type[ModelOptions]
    # The files that it saves, so that a conflict with a user's file is found before training.
    file_names: tuple[str, ...]
    uses_trainer: bool = True


DEFAULT_SYSTEM, ENSEMBLE_SYSTEM = "transformer", "ensemble"
# A token classifier that healthner did not train. It has a predictor and no learner.
EXTERNAL_SYSTEM = "external"
_TRANSFORMER_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "handler.py")
_BILSTM_FILES = ("embedders.json", "model.safetensors")
# The model files that can contain words of the training tweets.
TEXT_FILES = ("crf.json", "embedders.json", "repair_terms.json")
SYSTEMS = {
    DEFAULT_SYSTEM: System("transformer", TransformerOptions, _TRANSFORMER_FILES),
    "crf": System("crf.model", ModelOptions, ("crf.json",), uses_trainer=False),
    "lstm-crf": System("bilstm_crf.model", BiLstmOptions, _BILSTM_FILES),
    "flair-t": System("bilstm_crf.model", FlairTransformerOptions, _BILSTM_FILES),
    "flair-s": System("bilstm_crf.model", BiLstmOptions, _BILSTM_FILES),
    ENSEMBLE_SYSTEM: System("ensemble", EnsembleOptions, ("ensemble.json",), uses_trainer=False),
}
MODEL_OPTION_CLASSES = tuple(dict.fromkeys(system.option_class for system in SYSTEMS.values()))


def import_system(system: str) -> ModuleType:
    system = DEFAULT_SYSTEM if system == EXTERNAL_SYSTEM else system
    if system not in SYSTEMS:
        raise FormatVersionError(f"This healthner does not have the system {system!r}.\nUpgrade healthner.")
    return importlib.import_module(f"healthner.models.{SYSTEMS[system].module_name}")


def _find_supporting_systems(option_name: str) -> list[str]:
    """Return the systems that have the option. The list is empty for a name that is not a model option."""
    return [name for name, system in SYSTEMS.items() if option_name in get_option_names(system.option_class)]


def is_foreign_option(option_name: str, system: str) -> bool:
    """Return whether `option_name` is a model option that only other systems have. An ensemble accepts all."""
    systems = _find_supporting_systems(option_name)
    return bool(systems) and system not in (*systems, ENSEMBLE_SYSTEM)


def create_model_options(system: str, values: OptionValues) -> ModelOptions:
    """Reject any of `values` that belongs only to other systems."""
    for name in values:
        if is_foreign_option(name, system):
            systems = _find_supporting_systems(name)
            raise InvalidOptionError(
                f"--{name} does not apply to the system {system}, only to: {', '.join(systems)}.\n"
                "Remove it, or choose another --system.",
                name,
            )
    option_class = SYSTEMS[system].option_class
    return create_options(option_class, select_options(option_class, values))
