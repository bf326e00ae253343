"""Construction of a fused int8 ONNX graph from a BERT-like encoder and its optional classifier.

The graph takes word embeddings of shape (windows, length, width), with no padding and no mask. No quantization scale is
computed across tokens at run time, so a window's logits do not depend on the rest of its batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import ModelProto, TensorProto, helper, numpy_helper

from healthner.models.backends.layers import get_encoder_layers, is_bert_like
from healthner.models.backends.onnx_backend import INPUT_NAME

_CONTRIB_DOMAIN, _MATMUL_OPERATOR = "com.microsoft", "MatMulIntegerToFloat"
# Without VNNI, x86 accumulates pairs of byte products in 16 bits. 7-bit weights cannot overflow on any processor.
_MAX_QUANTIZED_WEIGHT = 64
MIN_EMBEDDING_MAXIMUM = np.float32(1e-8)


def can_export(config: Any) -> bool:
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    position_type = getattr(config, "position_embedding_type", "absolute")
    return is_bert_like(config) and activation == "gelu" and position_type == "absolute"


def convert_to_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().numpy()


@torch.no_grad()
def _measure_input_ranges(model: Any, windows: Sequence[list[int]]) -> dict[Any, np.ndarray]:
    """Return the minimum and the maximum of each input channel, for each linear layer."""
    ranges: dict[Any, np.ndarray] = {}

    def record_range(module: Any, inputs: tuple[torch.Tensor]) -> None:
        low, high = map(convert_to_array, inputs[0].flatten(0, 1).aminmax(dim=0))
        previous = ranges.get(module, (low, high))
        ranges[module] = np.stack([np.minimum(previous[0], low), np.maximum(previous[1], high)])

    linears = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
    hooks = [linear.register_forward_pre_hook(record_range) for linear in linears]
    for length in set(map(len, windows)):
        model(torch.tensor([window for window in windows if len(window) == length]))
    for hook in hooks:
        hook.remove()
    return ranges


def _quantize_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the transposed int8 matrix, and the scale of each output channel."""
    weight_scales = np.abs(weight).max(axis=1).clip(1e-8) / _MAX_QUANTIZED_WEIGHT
    return np.round(weight / weight_scales[:, None]).astype(np.int8).T, weight_scales


class GraphBuilder:
    """Each `add_` method takes and returns the names of values in the graph."""

    def __init__(self, model: Any, calibration_windows: Sequence[list[int]]) -> None:
        self.model = model
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._input_ranges = _measure_input_ranges(model, calibration_windows)

    def add_node(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"{operator}_{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def _add_constant(self, value: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add_integer_product(
        self, values: str, weight: np.ndarray, scale: Any, weight_scales: np.ndarray, zero_point: np.generic
    ) -> str:
        return self.add_node(_MATMUL_OPERATOR, values, weight, scale, weight_scales, zero_point, domain=_CONTRIB_DOMAIN)

    def add_biased_product(self, *factors: Any, bias: np.ndarray) -> str:
        """`factors` are the arguments of `add_integer_product`."""
        return self.add_node(_MATMUL_OPERATOR, *factors, "", bias, domain=_CONTRIB_DOMAIN)

    def add_attention(self, query: str, key: str, value: str) -> str:
        head_count = self.model.config.num_attention_heads
        return self.add_node("MultiHeadAttention", query, key, value, num_heads=head_count, domain=_CONTRIB_DOMAIN)

    def add_gelu(self, values: str) -> str:
        return self.add_node("Gelu", values, domain=_CONTRIB_DOMAIN)

    def add_layer_norm(self, values: str, norm: Any) -> str:
        return self.add_node(
            "LayerNormalization", values, convert_to_array(norm.weight), convert_to_array(norm.bias), epsilon=norm.eps
        )

    def add_residual_norm(self, values: str, residual: str, norm: Any) -> str:
        """The fused SkipLayerNormalization operator takes three times as long."""
        return self.add_layer_norm(self.add_node("Add", values, residual), norm)

    def add_static_linears(self, values: str, *linears: Any) -> list[str]:
        """Centre each channel, then move outlier magnitude into the weights (SmoothQuant, alpha 0.5)."""
        add, (low, high) = self.add_node, self._input_ranges[linears[0]]
        weights = [convert_to_array(linear.weight) for linear in linears]
        centre, half_range = (high + low) / 2, ((high - low) / 2).clip(1e-3)
        smoothing_scales = np.sqrt(half_range / np.abs(np.concatenate(weights)).max(axis=0).clip(1e-4))
        smoothing_scales *= (half_range / smoothing_scales).max() / 127
        scale, zero_point = np.float32(1), np.uint8(128)
        quantized = add(
            "QuantizeLinear", add("Mul", add("Sub", values, centre), 1 / smoothing_scales), scale, zero_point
        )
        outputs = []
        for linear, weight in zip(linears, weights, strict=True):
            quantized_weight, weight_scales = _quantize_weight(weight * smoothing_scales)
            bias = convert_to_array(linear.bias) + weight @ centre
            outputs.append(
                self.add_biased_product(quantized, quantized_weight, scale, weight_scales, zero_point, bias=bias)
            )
        return outputs

    def add_dynamic_linear(self, activations: str, linear: Any) -> str:
        """Quantize GELU outputs per token, since their maxima vary too much for one scale. Their minimum is -0.17."""
        add, zero_point = self.add_node, np.uint8(12)
        quantized_weight, weight_scales = _quantize_weight(convert_to_array(linear.weight))
        maxima = add("ReduceMax", activations, np.array([1]), keepdims=0)
        scales = add("Max", add("Div", maxima, np.float32(255 - zero_point)), np.float32(0.17 / zero_point))
        quantized = add("QuantizeLinear", activations, scales, add("Expand", zero_point, add("Shape", scales)), axis=0)
        inputs = (quantized, quantized_weight, add("Unsqueeze", scales, np.array([1])), weight_scales, zero_point)
        return add("Add", self.add_integer_product(*inputs), convert_to_array(linear.bias))

    def add_embedding_rounding(self, embeddings: str) -> str:
        """Round each vector to int8, as the portable graph stores it, so that both graphs give the same spans."""
        add = self.add_node
        maxima = add("Max", add("ReduceMax", add("Abs", embeddings), np.array([-1])), MIN_EMBEDDING_MAXIMUM)
        scales = add("Div", maxima, np.float32(127))
        return add("Mul", add("Round", add("Div", embeddings, scales)), scales)

    def add_network(self, embeddings: str, max_length: int) -> str:
        """Add the encoder and the classifier. The result has one row for each token of each window."""
        add, model, flat_shape = self.add_node, self.model, np.array([-1, self.model.config.hidden_size])
        input_shape, length = add("Shape", embeddings), add("Shape", embeddings, start=1, end=2)
        positions = add("Slice", _get_position_embeddings(model, max_length), np.array([0]), length)
        states = add("Reshape", add("Add", embeddings, positions), flat_shape)
        states = self.add_layer_norm(states, model.base_model.embeddings.LayerNorm)
        for layer in get_encoder_layers(model):
            projections = self.add_static_linears(states, layer.query, layer.key, layer.value)
            context = self.add_attention(*(add("Reshape", projection, input_shape) for projection in projections))
            (attention_output,) = self.add_static_linears(add("Reshape", context, flat_shape), layer.attention_output)
            states = self.add_residual_norm(attention_output, states, layer.attention_norm)
            activations = self.add_gelu(*self.add_static_linears(states, layer.up_projection))
            feed_forward_output = self.add_dynamic_linear(activations, layer.down_projection)
            states = self.add_residual_norm(feed_forward_output, states, layer.output_norm)
        if classifier := getattr(model, "classifier", None):
            weight, bias = map(convert_to_array, (classifier.weight, classifier.bias))
            states = add("Add", add("MatMul", states, weight.T), bias)
        return states

    def create_model(self, input_info: Any, output_info: Any) -> ModelProto:
        opsets = {"": 21} | {node.domain: 1 for node in self.nodes if node.domain}
        return helper.make_model(
            helper.make_graph(self.nodes, "healthner", [input_info], [output_info], self.constants),
            opset_imports=[helper.make_opsetid(*item) for item in opsets.items()],
            ir_version=10,
        )


def _get_position_embeddings(model: Any, max_length: int) -> np.ndarray:
    """Include the embedding of token type 0, if the model has one."""
    embeddings = model.base_model.embeddings
    first_position = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa's position ids start after its padding id
    positions = convert_to_array(embeddings.position_embeddings.weight)[first_position : first_position + max_length]
    token_types = getattr(embeddings, "token_type_embeddings", None)
    return positions if token_types is None else positions + convert_to_array(token_types.weight)[0]


def build_graph(model: Any, calibration_windows: Sequence[list[int]], max_length: int) -> ModelProto:
    builder, width = GraphBuilder(model, calibration_windows), model.config.hidden_size
    output_name = builder.add_network(builder.add_embedding_rounding(INPUT_NAME), max_length)
    return builder.create_model(
        helper.make_tensor_value_info(INPUT_NAME, TensorProto.FLOAT, ["windows", "length", width]),
        helper.make_tensor_value_info(output_name, TensorProto.FLOAT, ["tokens", "values"]),
    )
