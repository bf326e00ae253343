"""TrainingArguments: parsing, and the precedence of the device's defaults, the system's, and the user's values.

transformers is imported on use, so that `healthner train --help` is fast.
"""

import argparse
import math
from collections.abc import Collection, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from healthner.errors import InvalidOptionError
from healthner.hardware import get_local_device, get_process_count, has_bf16
from healthner.models.base import TrainerJob
from healthner.options import OptionValues, format_flags

if TYPE_CHECKING:
    from transformers import TrainingArguments

# The extra label that identifies each evaluation example.
EXAMPLE_INDEX = "example_index"
_MIN_EVAL_STEPS, _MAX_EVAL_STEPS = 30, 1000
_HELP_HINT = "See `healthner train --help`."


def resolve_argument_values(recipe_values: OptionValues, values: OptionValues) -> OptionValues:
    """Merge `values` over `recipe_values`, and drop None. The recipe and all strings are parsed as flags."""
    _check_argument_names(values)
    strings = {name: value for name, value in values.items() if isinstance(value, str)}
    parsed = parse_training_flags(format_flags({**recipe_values, **strings}))
    merged = {**parsed, **{name: value for name, value in values.items() if name not in strings}}
    return {name: value for name, value in merged.items() if value is not None}


def _check_argument_names(names: Collection[str]) -> None:
    if not names:
        return
    from transformers import TrainingArguments

    if unknown := sorted(set(names) - {field.name for field in fields(TrainingArguments) if field.init}):
        raise InvalidOptionError(f"Unknown options: {', '.join(unknown)}.\n{_HELP_HINT}", unknown[0])


def parse_training_flags(flags: Sequence[str]) -> OptionValues:
    """Return only the arguments that `flags` set, so that healthner's defaults apply to the others."""
    if not flags:
        return {}
    from transformers import HfArgumentParser, TrainingArguments

    unset = object()
    namespace = argparse.Namespace(**{field.name: unset for field in fields(TrainingArguments)})
    parser = HfArgumentParser(TrainingArguments, allow_abbrev=False, exit_on_error=False)
    try:
        namespace, unknown = parser.parse_known_args(flags, namespace)
    except argparse.ArgumentError as error:
        raise InvalidOptionError(f"{error}.\n{_HELP_HINT}") from None
    if unknown:
        name = unknown[0].lstrip("-").partition("=")[0]
        raise InvalidOptionError(f"Unknown flags or recipe keys: {' '.join(unknown)}.\n{_HELP_HINT}", name)
    return {name: value for name, value in vars(namespace).items() if value is not unset}


def build_arguments(job: TrainerJob, directory: Path, seed: int, overrides: OptionValues) -> "TrainingArguments":
    from transformers import TrainingArguments

    device = "cpu" if overrides.get("use_cpu") else get_local_device()
    values: dict[str, Any] = {
        "use_cpu": device == "cpu",
        "bf16": has_bf16(device) and not overrides.get("fp16"),
        "dataloader_pin_memory": device != "cpu",
        "train_sampling_strategy": "group_by_length",
        "per_device_eval_batch_size": 16,
        "save_total_limit": 1,
        "logging_steps": 0.1,
        "disable_tqdm": False,
        "ddp_find_unused_parameters": False,
        **job.default_arguments,
        **overrides,
    }
    values = {**_compute_checkpoint_schedule(job, values), **values}
    if not job.eval_examples:
        values |= {"eval_strategy": "no", "load_best_model_at_end": False, "metric_for_best_model": None}
    values |= {"remove_unused_columns": False, "label_names": ["labels", EXAMPLE_INDEX], "eval_do_concat_batches": True}
    try:
        return TrainingArguments(**values, output_dir=str(directory), seed=seed)
    except (ImportError, TypeError, ValueError) as error:
        raise InvalidOptionError(f"The TrainingArguments are invalid: {error}\n{_HELP_HINT}") from None


def _compute_checkpoint_schedule(job: TrainerJob, values: OptionValues) -> OptionValues:
    """Evaluate and save once per epoch, unless epochs are very short or very long."""
    import torch

    device_count = max(get_process_count(), 0 if values["use_cpu"] else torch.cuda.device_count())
    batch_size = max(
        1, values["per_device_train_batch_size"] * values.get("gradient_accumulation_steps", 1) * device_count
    )
    epoch_steps = math.ceil(len(job.train_examples) / batch_size)
    total_steps = max(0, values.get("max_steps", 0)) or math.ceil(epoch_steps * values["num_train_epochs"])
    # Evaluating an example costs a third of training on it, so this limits evaluation to a tenth of the time.
    min_steps = max(_MIN_EVAL_STEPS, 3 * len(job.eval_examples) // batch_size)
    interval = (
        min(epoch_steps, _MAX_EVAL_STEPS) if epoch_steps >= min_steps else max(min_steps, math.ceil(total_steps / 3))
    )
    interval = values.get("eval_steps") or values.get("save_steps") or min(interval, max(1, total_steps))
    eval_strategy = values.get("eval_strategy") or values.get("save_strategy") or "steps"
    save_strategy = values.get("save_strategy", "steps" if eval_strategy == "no" else eval_strategy)
    return {
        "eval_strategy": eval_strategy,
        "save_strategy": save_strategy,
        "eval_steps": interval,
        "save_steps": interval,
        "load_best_model_at_end": "no" not in (eval_strategy, save_strategy),
        "metric_for_best_model": None if eval_strategy == "no" else "f1",
    }
