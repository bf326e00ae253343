"""Strict F1 and throughput of any token classifier: Tagger against the `transformers` pipeline at its best."""

import argparse

from throughput import measure_pipeline, measure_throughput
from transformers import pipeline

from healthner import Tagger, read_records, score_predictions
from healthner.cli.output import format_table
from healthner.models.backends.torch_backend import TorchBackend
from healthner.models.transformer.pipeline_scoring import STRATEGIES, CachingBackend, score_strategies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split")
    parser.add_argument("--timed_tweets", type=int, default=400, help="time only this many of the first tweets")
    args = parser.parse_args()

    gold = read_records(args.data, split=args.split)
    texts, baseline = [record.text for record in gold], pipeline("token-classification", args.model)
    backend = CachingBackend(TorchBackend(baseline.model))
    scores = score_strategies(baseline.model, baseline.tokenizer, backend, gold, STRATEGIES)
    best_strategy, timed_texts = max(scores, key=scores.get), list(dict.fromkeys(texts))[: args.timed_tweets]
    baseline = pipeline("token-classification", args.model, aggregation_strategy=best_strategy)
    batch_size, baseline_throughput, _ = measure_pipeline(baseline, timed_texts)
    rows = [[f"pipeline, {strategy}", f1, "", ""] for strategy, f1 in scores.items() if strategy != best_strategy]
    name = f"pipeline, {best_strategy}, batch size {batch_size}"
    rows.append([name, scores[best_strategy], f"{baseline_throughput:.1f}", "1.00x"])
    tagger = Tagger.from_pretrained(args.model)
    throughput, _ = measure_throughput(tagger, timed_texts)
    f1 = score_predictions(gold, tagger(texts)).strict.f1
    rows.append(
        [f"Tagger, {tagger.runtime['runtime']}", f1, f"{throughput:.1f}", f"{throughput / baseline_throughput:.2f}x"]
    )
    print(format_table([f"{len(gold):,} tweets", "strict F1", "tweets/s", "speed-up"], rows))


if __name__ == "__main__":
    main()
