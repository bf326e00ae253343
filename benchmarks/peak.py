"""The int8 operations per second of tagging, against those of isolated matrix products on the same cores."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from throughput import measure_throughput
from transformers import AutoModel

from healthner import Tagger, read_records
from healthner.cli.output import format_table
from healthner.hardware import count_usable_cores
from healthner.models.backends.layers import get_encoder_layers
from healthner.models.loading import locate_model


def measure_matmul_operations(size):
    weights = numpy_helper.from_array(np.ones((size, size), np.int8), "weights")
    inputs = helper.make_tensor_value_info("inputs", TensorProto.UINT8, [size, size])
    outputs = helper.make_tensor_value_info("outputs", TensorProto.INT32, [size, size])
    node = helper.make_node("MatMulInteger", ["inputs", "weights"], ["outputs"])
    graph = helper.make_graph([node], "matmul", [inputs], [outputs], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    feeds = [{"inputs": np.ones((size, size), np.uint8)}] * (10**11 // size**3)
    with ThreadPoolExecutor(count_usable_cores()) as pool:
        throughput, _ = measure_throughput(
            lambda feeds: list(pool.map(lambda f: len(session.run(None, f)), feeds)), feeds
        )
    return 2 * size**3 * throughput


def measure_tagging_operations(model, texts):
    layers = get_encoder_layers(AutoModel.from_pretrained(model))
    weight_count = sum(module.weight.numel() for layer in layers for module in layer if module.weight.ndim == 2)
    subword_count = sum(map(len, locate_model(model).load_predictor("auto").encoder.encode(texts).windows))
    throughput, _ = measure_throughput(Tagger.from_pretrained(model), texts)
    return 2 * weight_count * subword_count / len(texts) * throughput


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--tweets", type=int, default=400)
    args = parser.parse_args()

    peak = max(map(measure_matmul_operations, (512, 1024, 2048)))
    texts = list(dict.fromkeys(record.text for record in read_records(args.data, split="train")[: args.tweets]))
    results = [("matrix products", peak), *((Path(m).name, measure_tagging_operations(m, texts)) for m in args.models)]
    rows = [[name, round(operations / 1e9), f"{operations / peak:.0%}"] for name, operations in results]
    print(format_table(["", "billion operations/s", "share"], rows))


if __name__ == "__main__":
    main()
