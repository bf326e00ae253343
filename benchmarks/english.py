"""Scores of taggers for Disease, Symptom and Drug on public English data that none of them was trained on.

Each data flag adds a column. `gazetteer` as a model matches METS-CoV's training mentions.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import psytar

from healthner import Span, Tagger, read_records, score_predictions
from healthner.augmentation.context import flatten_entities
from healthner.augmentation.term_files import read_terms
from healthner.cli.output import format_table
from healthner.corpora import mets_cov_annotations as mets_cov
from healthner.scoring.matching import compute_strict_f1
from healthner.text.gazetteer import Gazetteer

BEAR_LABELS = {"Disease": "medC", "Symptom": "medC", "Drug": "treat_drug"}
CONDITION_LABELS = ("Disease", "Symptom")
# None suggests either type.
NEUTRAL_SENTENCES = ("We were talking about {} yesterday.", "Does anyone know more about {}?", "A thread on {} below")


def to_bear_labels(spans):
    return [replace(span, label=BEAR_LABELS[span.label]) for span in spans if span.label in BEAR_LABELS]


def score_bear(tag, source, split):
    records = read_records(source, split=split)
    gold = [[span for span in record.spans if span.label in BEAR_LABELS.values()] for record in records]
    start = time.perf_counter()
    predicted = tag([record.text for record in records])
    rate = round(len(records) / (time.perf_counter() - start), 1)
    return {"BEAR: strict F1": compute_strict_f1(gold, map(to_bear_labels, predicted)), "tweets/s": rate}


def score_types(tag, directory, split):
    """A mention's type is that of the condition span that overlaps it most. With no such span, it counts as wrong."""
    annotations = mets_cov.read_annotations(mets_cov.locate_annotation_files(directory)[split])
    items = [item for items in annotations.values() for item in items if item["label"] in CONDITION_LABELS]
    texts, gold = [], []
    for index, item in enumerate(items):
        sentence = NEUTRAL_SENTENCES[index % len(NEUTRAL_SENTENCES)]
        mention, start = mets_cov.join_mention_tokens(item["value"]), sentence.index("{")
        texts.append(sentence.format(mention))
        gold.append(Span(start, start + len(mention), item["label"]))
    outcomes = []
    for expected, spans in zip(gold, tag(texts), strict=True):
        if spans := [span for span in spans if span.label in CONDITION_LABELS and span.overlaps(expected)]:
            best = max(spans, key=lambda span: min(span.end, expected.end) - max(span.start, expected.start))
            outcomes.append(best.label == expected.label)
    return {"type accuracy": sum(outcomes) / len(gold), "of those found": sum(outcomes) / max(1, len(outcomes))}


def score_psytar(tag, path, split):
    gold = psytar.read_sentences(path, split, "medC")
    predicted = [
        replace(record, entities=[span for span in to_bear_labels(spans) if span.label == "medC"])
        for record, spans in zip(gold, tag([record.text for record in gold]), strict=True)
    ]
    return {"PsyTAR: overlap F1": score_predictions(gold, predicted).overlap.f1}


def load_tagger(model, mets_cov_source):
    if model != "gazetteer":
        tagger = Tagger.from_pretrained(model)
        tagger("The first call is not timed.")
        return tagger
    gazetteer = Gazetteer(flatten_entities(read_terms(mets_cov_source or "mets-cov", list(BEAR_LABELS))))
    return lambda texts: list(map(gazetteer.find, texts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--bear", help="a build of BEAR")
    parser.add_argument("--mets_cov", help="the directory of METS-CoV's annotations")
    parser.add_argument("--psytar", type=Path, help="PsyTAR_dataset.xlsx")
    parser.add_argument("--split", default="test", choices=psytar.DRUGS)
    args = parser.parse_args()

    rows, scorers = [], ((score_bear, args.bear), (score_types, args.mets_cov), (score_psytar, args.psytar))
    for model in args.models:
        tag, row = load_tagger(model, args.mets_cov), {"model": model}
        for score, source in scorers:
            row |= score(tag, source, args.split) if source else {}
        rows.append(row)
    print(format_table(list(rows[0]), [list(row.values()) for row in rows]))


if __name__ == "__main__":
    main()
