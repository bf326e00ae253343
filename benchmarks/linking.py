"""Accuracy and coverage of concept linking.

`--psytar` links its phrases to HPO alone. A phrase counts if hp.obo cross-references its UMLS code. Each `--corpus` is
linked with the default vocabularies, and `--review` gets 100 of its links, drawn at random from the linked mentions.
"""

import argparse
import csv
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import psytar

from healthner import Record, Span, enrich_records
from healthner.cli.output import format_table
from healthner.enrichment.linking.linker import DEFAULT_MIN_CONCEPT_SCORE
from healthner.formats.input_file import read_text

REVIEW_SIZE, TARGET_PRECISION = 100, 0.95


def score_psytar(path, hpo_file, split):
    concept_ids = defaultdict(set)
    for stanza in read_text(hpo_file).split("[Term]")[1:]:
        for code in re.findall(r"^xref: UMLS:(C\d+)", stanza, re.MULTILINE):
            concept_ids[code].add(re.search(r"^id: (\S+)", stanza, re.MULTILINE)[1])
    phrases = [(text, code) for text, code in psytar.read_coded_phrases(path, split) if code in concept_ids]
    records = [Record(str(i), text, [Span(0, len(text), "Symptom")]) for i, (text, _) in enumerate(phrases)]
    spans = [record.spans[0] for record in enrich_records(records, vocabulary=hpo_file, min_concept_score=0).records]
    is_correct = np.array(
        [span.concept_id in concept_ids[code] for span, (_, code) in zip(spans, phrases, strict=True)]
    )
    scores = np.array([span.concept_score or 0 for span in spans])
    coverages = [(scores >= t).mean() for t in set(scores) if is_correct[scores >= t].mean() >= TARGET_PRECISION]
    is_linked = scores >= DEFAULT_MIN_CONCEPT_SCORE
    return {
        "phrases": len(phrases),
        "accuracy at full coverage": is_correct.mean(),
        "on distinct phrases": np.mean(
            [*{(t.lower(), c): ok for (t, c), ok in zip(phrases, is_correct, strict=True)}.values()]
        ),
        f"coverage at {TARGET_PRECISION} precision": max(coverages, default=0),
        "coverage at the default threshold": is_linked.mean(),
        "precision there": is_correct[is_linked].mean(),
    }


def link_corpus(source, split, labels, review_file):
    result = enrich_records(source, split=split, labels=labels)
    mentions = [(record, span) for record in result.records for span in record.spans]
    links = [
        (record.get_mention(s), s.concept_name, s.concept_id, record.text) for record, s in mentions if s.concept_id
    ]
    if review_file:
        with review_file.open("w", newline="") as file:
            header = ("mention", "concept_name", "concept_id", "text")
            csv.writer(file).writerows([header, *random.Random(0).sample(links, REVIEW_SIZE)])
    by_label = {f"{label} linked": item.linked_count / item.mention_count for label, item in result.by_label.items()}
    own_count = sum(concept_id.startswith("condition:") for _, _, concept_id, _ in links)
    shares = {"linked": len(links) / len(mentions), "to healthner's own conditions": own_count / len(mentions)}
    return {"mentions": len(mentions), **shares, **by_label}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--psytar", type=Path, help="PsyTAR_dataset.xlsx")
    parser.add_argument("--hpo", type=Path, help="hp.obo of 2025-01-16, for --psytar")
    parser.add_argument("--corpus")
    parser.add_argument("--labels", nargs="+")
    parser.add_argument("--review", type=Path, help="a .csv file")
    parser.add_argument("--split", default="test")
    args = parser.parse_args()

    if args.psytar:
        results = score_psytar(args.psytar, args.hpo, args.split)
    else:
        results = link_corpus(args.corpus, args.split, args.labels, args.review)
    print(format_table(["", "value"], results.items()))


if __name__ == "__main__":
    main()
