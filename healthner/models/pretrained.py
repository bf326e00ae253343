"""Loading of a pretrained encoder and its tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from healthner.encoding.batching import pad_sequences
from healthner.encoding.tweet_tokenizer import adapt_tokenizer
from healthner.errors import InvalidOptionError, ModelError, ModelNotFoundError, get_first_line
from healthner.hardware import has_bf16
from healthner.models.damaged_files import diagnose_damaged_files
from healthner.models.options import EncoderOptions
from healthner.options import check_minimum
from healthner.storage.hub_access import get_download_arguments, split_revision

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from torch import Tensor

# oneDNN compiles a kernel for each new shape.
PAD_MULTIPLE = 8
_MIN_WINDOW_LENGTH = 16
_CONFIG_ARGUMENTS = ("id2label", "label2id", "num_hidden_layers")


def suppress_transformers_logging() -> None:
    """Hide the load report, which presents a newly initialized classifier as a problem."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def load_pretrained(auto_class: Any, name: str | None, **arguments: Any) -> Any:
    """Code from the model's repository is never run."""
    if not name:
        message = "No encoder is given.\nPass --model_name_or_path, such as FacebookAI/xlm-roberta-base."
        raise InvalidOptionError(message, "model_name_or_path")
    suppress_transformers_logging()
    name, revision = split_revision(name)
    arguments |= {"revision": revision or "main", "trust_remote_code": False, **get_download_arguments()}
    try:
        with diagnose_damaged_files(file for file in Path(name).glob("*") if file.suffix in (".json", ".safetensors")):
            return auto_class.from_pretrained(name, **arguments)
    except (OSError, ValueError) as error:
        raise ModelNotFoundError(
            f"The model {name} cannot be loaded: {get_first_line(error)}\n"
            "Pass an encoder's directory or Hub id; for a private one, run `hf auth login`."
        ) from None


def load_tokenizer(name: str | None) -> Any:
    from transformers import AutoTokenizer

    tokenizer = load_pretrained(AutoTokenizer, name)
    if not getattr(tokenizer, "is_fast", False):
        raise ModelError(
            f"{name} has no fast tokenizer, so it gives no character offsets.\n"
            "Choose an encoder that has a tokenizer.json."
        )
    return tokenizer


def load_tweet_tokenizer(name: str) -> "Tokenizer":
    return adapt_tokenizer(load_tokenizer(name).backend_tokenizer)


def load_encoder(auto_class: Any, options: EncoderOptions, **arguments: Any) -> Any:
    """Load a model for training. `arguments` are passed to `auto_class.from_pretrained`."""
    import torch
    from transformers import AutoConfig

    from healthner.models.unpadded import enable_sequence_packing

    # On a CPU, the backward pass of fused attention is slower than that of eager attention.
    arguments |= {"dtype": torch.float32, "attn_implementation": None if torch.cuda.is_available() else "eager"}
    if options.layers is not None:
        layer_count = load_pretrained(AutoConfig, options.model_name_or_path).num_hidden_layers
        if not 1 <= options.layers <= layer_count:
            message = f"--layers is {options.layers}, and the encoder has {layer_count}.\nPass 1 to {layer_count}."
            raise InvalidOptionError(message, "layers")
        arguments["num_hidden_layers"] = options.layers
    if config_name := getattr(options, "config_name", None):
        config_values = {key: arguments.pop(key) for key in _CONFIG_ARGUMENTS if key in arguments}
        arguments["config"] = load_pretrained(AutoConfig, config_name, **config_values)
    model = load_pretrained(auto_class, options.model_name_or_path, **arguments)
    # In bf16, each new packed length would compile a kernel.
    if not torch.cuda.is_available() and not has_bf16("cpu"):
        enable_sequence_packing(model)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = options.dropout
    if options.freeze_embeddings:
        getattr(model.base_model, "embeddings", model.get_input_embeddings()).requires_grad_(False)
    return model


def compute_window_length(model: Any, tokenizer: Any, max_length: int) -> int:
    """Limit `max_length` to what the model supports."""
    check_minimum("max_length", max_length, _MIN_WINDOW_LENGTH)
    # RoBERTa's position ids start at 2.
    limit = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 514) - 2)
    return int(min(max_length, limit // PAD_MULTIPLE * PAD_MULTIPLE))


def build_model_inputs(windows: Sequence[Sequence[int]], model: Any, device: Any = "cpu") -> dict[str, "Tensor"]:
    import torch

    ids = torch.from_numpy(pad_sequences(windows, model.config.pad_token_id or 0, PAD_MULTIPLE))
    lengths = torch.tensor([len(window) for window in windows])
    mask = (torch.arange(ids.shape[1]) < lengths[:, None]).long()
    return {"input_ids": ids.to(device), "attention_mask": mask.to(device)}
