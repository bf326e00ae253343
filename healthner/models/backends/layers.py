"""Uniform access to the submodules of each layer of a BERT-like encoder."""

from typing import Any, NamedTuple

# The model types that share BERT's module structure.
BERT_MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")


class EncoderLayer(NamedTuple):
    query: Any
    key: Any
    value: Any
    attention_output: Any
    attention_norm: Any
    up_projection: Any
    down_projection: Any
    output_norm: Any


# The path of the list of layers, and the path in a layer of each field of EncoderLayer.
_BERT_PATHS = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense output.dense output.LayerNorm",
)
_DISTILBERT_PATHS = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm ffn.lin1 ffn.lin2 "
    "output_layer_norm",
)
_PATHS_BY_MODEL_TYPE = dict.fromkeys(BERT_MODEL_TYPES, _BERT_PATHS) | {"distilbert": _DISTILBERT_PATHS}


def is_bert_like(config: Any) -> bool:
    return config.model_type in _PATHS_BY_MODEL_TYPE


def get_encoder_layers(model: Any) -> list[EncoderLayer]:
    layers_path, module_paths = _PATHS_BY_MODEL_TYPE[model.config.model_type]
    layers = model.base_model.get_submodule(layers_path)
    return [EncoderLayer(*map(layer.get_submodule, module_paths.split())) for layer in layers]
