"""The fingerprint of a training run: everything that determines its weights."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from healthner.hardware import get_process_count
from healthner.models.loading import locate_model
from healthner.models.options import EnsembleOptions
from healthner.models.registry import MODEL_OPTION_CLASSES
from healthner.records import Record
from healthner.storage.fingerprints import Fingerprint, compute_digest, get_file_stats
from healthner.training.options import TrainingConfig
from healthner.training.run_directory import INPUT_FILES_KEY

# TrainingArguments that do not affect the weights.
LOGGING_ARGUMENTS = ("disable_tqdm", "log_level", "logging_steps", "logging_strategy", "report_to", "run_name")


def compute_run_fingerprint(config: TrainingConfig, splits: Sequence[Sequence[Record]]) -> Fingerprint:
    """The options of other systems are stored with their defaults."""
    option_classes = (option_class for option_class in MODEL_OPTION_CLASSES if option_class is not EnsembleOptions)
    defaults = {name: value for option_class in option_classes for name, value in asdict(option_class()).items()}
    model_values = defaults | asdict(config.model)
    encoder_weights = Path(model_values["model_name_or_path"] or "", "model.safetensors")
    embedding_files = [*(model_values["word_vectors"] or ()), *(model_values["character_models"] or ())]
    input_files: list[object] = [get_file_stats(Path(file)) for file in embedding_files]
    if model_values["teacher"]:
        input_files.append(locate_model(model_values["teacher"]).compute_fingerprint())
    return {
        "system": config.run.system,
        **model_values,
        **{name: value for name, value in config.arguments.items() if name not in LOGGING_ARGUMENTS},
        "seed": config.run.seed,
        "data": compute_digest([[record.to_dict() for record in split] for split in splits]),
        "encoder files": get_file_stats(encoder_weights) if encoder_weights.exists() else None,
        INPUT_FILES_KEY: input_files,
        "processes": get_process_count(),
    }
