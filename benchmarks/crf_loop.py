"""The `crf` recipe through `healthner tag`, against a plain sklearn-crfsuite loop with the same features."""

import argparse
import tempfile
from pathlib import Path

from sklearn_crfsuite import CRF
from synthetic_corpus import write_synthetic_corpus
from throughput import measure_throughput
from timing import HEALTHNER, time_command

from healthner import Span, read_records
from healthner.models.crf.features import extract_sequence_features
from healthner.text.tag_schemes import encode_spans, iter_tag_spans
from healthner.text.tokenization import split_words, split_words_with_separators


def extract_features(text):
    return extract_sequence_features(split_words_with_separators(text))


def predict_spans(crf, text):
    offsets, tags = split_words(text), crf.predict_single(extract_features(text))
    return [Span(offsets[first][0], offsets[stop - 1][1], label) for first, stop, label in iter_tag_spans(tags)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model of the crf recipe")
    parser.add_argument("dataset", help="its training data")
    parser.add_argument("--tweets", type=int, default=100_000)
    args = parser.parse_args()

    train = read_records(args.dataset, split="train")
    crf = CRF(c1=0.05, c2=0.1, max_iterations=20).fit(
        [extract_features(record.text) for record in train],
        [encode_spans(split_words(record.text), record.spans) for record in train],
    )
    with tempfile.TemporaryDirectory() as directory:
        file = write_synthetic_corpus(Path(directory, "in.jsonl"), args.dataset, args.tweets)
        texts = [record.text for record in read_records(file)[:20_000]]
        baseline, _ = measure_throughput(lambda texts: [predict_spans(crf, text) for text in texts], texts)
        seconds = time_command(*HEALTHNER, "tag", args.model, file, "--output", Path(directory, "out.jsonl")).seconds
    throughput = args.tweets / seconds
    print(f"the loop, on texts in memory: {baseline:,.0f} tweets/s")
    print(f"healthner tag, from file to file: {throughput:,.0f} tweets/s, {throughput / baseline:.2f}x")


if __name__ == "__main__":
    main()
