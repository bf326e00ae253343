"""Continued training of a tagger on 100 PsyTAR reviews, whose only label is Symptom: what it gains and what it forgets.

With `--split validation`, the other reviews of the training drugs are scored, and `--old_data` should be a split that
may select settings. Further flags are those of `healthner train`.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import psytar

from healthner import Tagger, read_records, score_predictions, write_records
from healthner.cli.output import format_table

REVIEW_COUNT = 100


def score_model(model, reviews, old_records):
    tagger = Tagger.from_pretrained(model)
    # PsyTAR does not distinguish diseases from symptoms, so a tagger that does is not penalized for it.
    options = {"labels": ["Symptom"], "rename_labels": {"Disease": "Symptom"}}
    new = score_predictions(reviews, tagger([review.text for review in reviews]), **options)
    old = score_predictions(old_records, tagger([record.text for record in old_records]))
    old_scores = {label: scores.strict.f1 for label, scores in old.by_label.items() if scores.support}
    return {"PsyTAR: strict F1": new.strict.f1, "overlap F1": new.overlap.f1, **old_scores}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--psytar", type=Path, required=True, help="PsyTAR_dataset.xlsx")
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--split", default="test", choices=psytar.DRUGS)
    parser.add_argument("--old_data", default="sample", help="a dataset with the tagger's labels, and that split")
    args, training_flags = parser.parse_known_args()

    reviews = psytar.read_reviews(args.psytar, "validation", "Symptom")
    random.Random(0).shuffle(reviews)
    train_file, continued = args.output_dir / "reviews.jsonl", args.output_dir / "model"
    write_records(reviews[:REVIEW_COUNT], train_file, overwrite=True)
    if not (continued / "healthner.json").exists():
        flags = ["--model_name_or_path", args.model, "--train_file", train_file, "--output_dir", continued]
        subprocess.run([sys.executable, "-m", "healthner", "train", *flags, *training_flags], check=True)
    held_out = psytar.read_reviews(args.psytar, "test", "Symptom") if args.split == "test" else reviews[REVIEW_COUNT:]
    labels = Tagger.from_pretrained(args.model).labels
    old_records = read_records(args.old_data, split=args.split, labels=labels)
    rows = {"before": score_model(args.model, held_out, old_records)}
    rows["after"] = score_model(continued, held_out, old_records)
    print(format_table(["", *rows["before"]], [[name, *row.values()] for name, row in rows.items()]))


if __name__ == "__main__":
    main()
