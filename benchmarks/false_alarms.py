"""False positives per 1,000 tweets that are not about health, with and without a model's threshold.

not-health-es.jsonl has 500 model-written, model-labelled Spanish tweets; 100 use a disease as a figure of speech.
For English, pass Tweebank-NER's test.bio, as published.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from healthner import Tagger, read_records
from healthner.cli.output import format_table

# The tweets that mention a condition or a treatment, by their number in the file. The selection is model-labelled.
TWEEBANK_HEALTH_IDS = {
    51, 56, 137, 227, 350, 428, 532, 581, 583, 588, 612, 621, 624, 631, 673, 675, 742, 749, 802, 834, 893, 936, 1064,
    1118, 1185,
}  # fmt: skip
# Tweebank-NER's tweets do name people, locations and organizations.
NAME_LABELS = ("Person", "Location", "Organization")


def count_false_positives(tagger, texts):
    return sum(span.label not in NAME_LABELS for spans in tagger(texts) for span in spans)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--tweebank", help="its test.bio, instead of the Spanish tweets")
    args = parser.parse_args()

    texts_by_kind = defaultdict(list)
    for record in read_records(args.tweebank or Path(__file__).with_name("not-health-es.jsonl")):
        if not (args.tweebank and int(record.id) in TWEEBANK_HEALTH_IDS):
            texts_by_kind[record.meta.get("kind", "Tweebank-NER")].append(record.text)
    taggers = [Tagger.from_pretrained(args.model, min_score=0), Tagger.from_pretrained(args.model)]
    rows = [
        [kind, len(texts), *(round(1000 * count_false_positives(tagger, texts) / len(texts)) for tagger in taggers)]
        for kind, texts in texts_by_kind.items()
    ]
    print(format_table(["", "tweets", "no threshold", "the model's threshold"], rows))


if __name__ == "__main__":
    main()
