"""healthner's Flair-T against Flair's, on the same encoder, tweets and epochs; and their character embeddings.

Flair needs transformers below 5: `python -m venv flair && flair/bin/pip install flair==0.15.1`.
"""

import argparse
import json
import tempfile
from pathlib import Path

import torch
from synthetic_corpus import write_training_sample
from throughput import measure_throughput
from timing import HEALTHNER, time_command

from healthner import Span, read_records
from healthner.cli.output import format_table
from healthner.models.bilstm_crf.character_model import CharacterModel
from healthner.models.loading import locate_model
from healthner.models.postprocessing import PostProcessor
from healthner.scoring.matching import compute_strict_f1
from healthner.text.tag_schemes import encode_spans, iter_tag_spans
from healthner.text.tokenization import split_on_whitespace


def run_flair(args, directory, train_file, texts):
    """Return the training seconds, the tagging throughput and the spans."""
    train = [
        [
            record.text.split(),
            list(iter_tag_spans(encode_spans(split_on_whitespace(record.text), record.spans, "iob2"))),
        ]
        for record in read_records(train_file)
    ]
    (directory / "job.json").write_text(json.dumps(vars(args) | {"train": train, "test": texts}))
    time_command(args.flair_python, Path(__file__).with_name("flair_peer.py"), directory)
    result = json.loads((directory / "flair.json").read_text())
    spans = [[Span(*span) for span in text_spans] for text_spans in result["spans"]]
    return result["training_seconds"], len(texts) / result["tagging_seconds"], spans


def compare_character_embeddings(directory, texts):
    for direction in ("forward", "backward"):
        actual = CharacterModel.from_file(directory / direction / "best-lm.pt").prepare([t.split() for t in texts[:20]])
        difference = (torch.cat(actual) - torch.cat(torch.load(directory / f"{direction}.pt"))).abs().max()
        print(f"{direction} character model: the embeddings differ from Flair's by at most {difference:.1e}")


def train_healthner(args, directory, train_file, validation_file):
    flags = ["--model_name_or_path", args.encoder, "--num_train_epochs", args.epochs, "--seed", args.seed]
    flags += ["--learning_rate", args.learning_rate, "--eval_strategy", "no", "--save_strategy", "no"]
    flags += ["--train_file", train_file, "--validation_file", validation_file]
    time_command(*HEALTHNER, "train", "flair-t", *flags, "--output_dir", directory / "healthner")
    return locate_model(directory / "healthner")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flair_python")
    parser.add_argument("encoder")
    parser.add_argument("dataset")
    parser.add_argument("--tweets", type=int, default=1000)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--learning_rate", type=float, default=2e-4)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    test = read_records(args.dataset, split="validation")
    texts, gold = [record.text for record in test], [record.spans for record in test]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        train_file, validation_file = write_training_sample(directory, args.dataset, args.tweets)
        results = {"Flair": run_flair(args, directory, train_file, texts)}
        compare_character_embeddings(directory, texts)
        model = train_healthner(args, directory, train_file, validation_file)
        post_processor = PostProcessor.load(model.directory, model.manifest)
        training_seconds = model.manifest.run.settings["seconds"]
        results["healthner"] = training_seconds, *measure_throughput(model.load_predictor("auto").predict, texts)

    rows = [
        [name, f"{args.tweets * args.epochs / training_seconds:.1f}", f"{throughput:.1f}"]
        + [compute_strict_f1(gold, spans), compute_strict_f1(gold, map(post_processor.apply, texts, spans))]
        for name, (training_seconds, throughput, spans) in results.items()
    ]
    print(format_table(["", "training tweets/s", "tagging tweets/s", "strict F1", "after boundary correction"], rows))


if __name__ == "__main__":
    main()
