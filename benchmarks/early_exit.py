"""An ensemble on unlabelled tweets: the share that reaches each member, the throughput, and the change in spans."""

import argparse

from throughput import measure_throughput

from healthner import Tagger, read_records
from healthner.cli.output import format_table
from healthner.models.loading import locate_model
from healthner.scoring.matching import compute_strict_f1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--tweets", type=int, help="use only this many of the first distinct tweets")
    args = parser.parse_args()

    texts = list(dict.fromkeys(record.text for record in read_records(args.data)))[: args.tweets]
    predictor = locate_model(args.model).load_predictor("auto")
    text_counts = predictor.run_stages(texts).text_counts
    rows = [[stage.member, count / len(texts)] for stage, count in zip(predictor.stages, text_counts, strict=True)]
    print(format_table([f"{len(texts):,} distinct tweets", "share that reaches it"], rows), end="\n\n")

    results = {
        runtime: measure_throughput(Tagger.from_pretrained(args.model, runtime), texts) for runtime in ("auto", "exact")
    }
    expected = results["exact"][1]
    rows = [
        [
            runtime,
            f"{throughput:.1f}",
            sum(map(len, spans)),
            compute_strict_f1(expected, spans),
            sum(pair[0] == pair[1] for pair in zip(expected, spans, strict=True)) / len(texts),
        ]
        for runtime, (throughput, spans) in results.items()
    ]
    print(format_table(["runtime", "tweets/s", "spans", "strict F1 against exact", "share of equal tweets"], rows))


if __name__ == "__main__":
    main()
