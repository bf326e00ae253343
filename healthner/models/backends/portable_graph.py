"""The quantized graph in standard ONNX operators only, from `input_ids` to `logits`, for a browser.

It has the same int8 weights as the fused graph. Like that one, it takes no padding and no mask.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper

from healthner.models.backends.onnx_graph import MIN_EMBEDDING_MAXIMUM, GraphBuilder, convert_to_array

INPUT_NAME, OUTPUT_NAME = "input_ids", "logits"


class _PortableGraphBuilder(GraphBuilder):
    def add_integer_product(
        self, values: str, weight: np.ndarray, scale: Any, weight_scales: np.ndarray, zero_point: np.generic
    ) -> str:
        add = self.add_node
        product = add("Cast", add("MatMulInteger", values, weight, zero_point), to=TensorProto.FLOAT)
        return add("Mul", add("Mul", product, weight_scales), scale)

    def add_biased_product(self, *factors: Any, bias: np.ndarray) -> str:
        return self.add_node("Add", self.add_integer_product(*factors), bias)

    def add_attention(self, query: str, key: str, value: str) -> str:
        add, config = self.add_node, self.model.config
        head_shape = np.array([0, 0, config.num_attention_heads, -1])
        query, key, value = (
            add("Transpose", add("Reshape", values, head_shape), perm=order)
            for values, order in ((query, [0, 2, 1, 3]), (key, [0, 2, 3, 1]), (value, [0, 2, 1, 3]))
        )
        scale = np.float32((config.hidden_size // config.num_attention_heads) ** -0.5)
        weights = add("Softmax", add("Mul", add("MatMul", query, key), scale))
        return add("Transpose", add("MatMul", weights, value), perm=[0, 2, 1, 3])

    def add_gelu(self, values: str) -> str:
        return self.add_node("Gelu", values)

    def add_word_embeddings(self) -> str:
        """The table is most of a small model, so each of its rows is stored in int8 with a scale."""
        add, table = self.add_node, convert_to_array(self.model.get_input_embeddings().weight)
        scales = np.abs(table).max(axis=1, keepdims=True).clip(MIN_EMBEDDING_MAXIMUM) / 127
        rows = add("Gather", np.round(table / scales).astype(np.int8), INPUT_NAME)
        return add("Mul", add("Cast", rows, to=TensorProto.FLOAT), add("Gather", scales, INPUT_NAME))


def build_portable_graph(model: Any, calibration_windows: Sequence[list[int]], max_length: int) -> ModelProto:
    builder = _PortableGraphBuilder(model, calibration_windows)
    add, tag_count = builder.add_node, model.classifier.out_features
    flat_logits = builder.add_network(builder.add_word_embeddings(), max_length)
    shape = add("Concat", add("Shape", INPUT_NAME), np.array([tag_count]), axis=0)
    builder.nodes.append(helper.make_node("Reshape", [flat_logits, shape], [OUTPUT_NAME]))
    return builder.create_model(
        helper.make_tensor_value_info(INPUT_NAME, TensorProto.INT64, ["windows", "length"]),
        helper.make_tensor_value_info(OUTPUT_NAME, TensorProto.FLOAT, ["windows", "length", tag_count]),
    )
