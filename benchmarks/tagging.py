"""Throughput and strict F1 of a trained transformer: Tagger against the `transformers` pipeline and other peers.

The peers need transformers below 5, so each has its own environment: `pip install optimum-onnx[onnxruntime]` in one,
and `pip install flair==0.15.1` in the other.
"""

import argparse
import json
import tempfile
from pathlib import Path

import torch
from throughput import measure_pipeline, measure_throughput
from timing import time_command
from transformers import pipeline

from healthner import Span, Tagger, read_records
from healthner.cli.output import format_table
from healthner.hardware import get_local_device, has_bf16
from healthner.scoring.matching import compute_strict_f1


def iter_peer_results(args, texts):
    """Yield each peer's name, with its batch size, throughput and spans."""
    for dtype in (torch.float32, torch.bfloat16)[: 1 + has_bf16(get_local_device())]:
        baseline = pipeline("token-classification", args.model, aggregation_strategy="simple", dtype=dtype)
        yield f"transformers pipeline, {str(dtype).removeprefix('torch.')}", measure_pipeline(baseline, texts)
    for peer, python in (("optimum", args.optimum_python), ("flair", args.flair_python)):
        if python:
            with tempfile.TemporaryDirectory() as directory:
                file = Path(directory, "texts.json")
                file.write_text(json.dumps(texts))
                time_command(python, Path(__file__).with_name("tagging_peer.py"), peer, args.model, file)
                yield peer, json.loads(file.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--tweets", type=int, help="use only this many of the first tweets")
    parser.add_argument("--beside", nargs="+", default=[], help="further healthner models, such as an ensemble")
    parser.add_argument("--optimum_python", help="for the pipeline on a dynamically quantized ONNX export")
    parser.add_argument("--flair_python")
    args = parser.parse_args()

    records = list({record.text: record for record in read_records(args.data, split=args.split)}.values())[
        : args.tweets
    ]
    texts, gold = [record.text for record in records], [record.spans for record in records]
    results = [
        (f"{name}, batch size {batch_size}", throughput, spans and [[Span(*span) for span in row] for row in spans])
        for name, (batch_size, throughput, spans) in iter_peer_results(args, texts)
    ]
    for model in (args.model, *args.beside):
        tagger = Tagger.from_pretrained(model)
        results.append((f"Tagger, {Path(model).name}, {tagger.runtime['runtime']}", *measure_throughput(tagger, texts)))
    rows = [
        [
            name,
            f"{throughput:.1f}",
            f"{throughput / results[0][1]:.2f}x",
            compute_strict_f1(gold, spans) if spans else "",
        ]
        for name, throughput, spans in results
    ]
    print(format_table([f"{len(texts):,} distinct tweets", "tweets/s", "speed-up", "strict F1"], rows))


if __name__ == "__main__":
    main()
