"""Precision and recall of the assertion `negated`, beside medspaCy's ConText with its default English rules.

A file of tweets has healthner's records. Only the spans that have an `assertion` are scored.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import negation_data
from scipy.stats import binomtest

from healthner import read_records, write_records
from healthner.cli.output import format_table
from healthner.enrichment.assertion.classifier import AssertionClassifier
from healthner.scoring.matching import MatchCounts


def run_medspacy(python, records):
    with tempfile.TemporaryDirectory() as directory:
        write_records(records, file := Path(directory, "records.jsonl"))
        output = subprocess.check_output([python, Path(__file__).with_name("medspacy_peer.py"), file])
    return json.loads(output.splitlines()[-1])


def score_class(gold, predicted, value):
    """Return the number of gold items with `value`, and its precision, recall and F1."""
    pairs = [(a == value, b == value) for a, b in zip(gold, predicted, strict=True) if a]
    counts = MatchCounts(*map(pairs.count, [(True, True), (False, True), (True, False)]))
    return [gold.count(value), *vars(counts.compute_scores()).values()]


def score_set(name, records, peer_python):
    classifier, spans = AssertionClassifier(), [span for record in records for span in record.spans]
    results = [result for record in records for result in classifier.classify_spans(record.text, record.spans)]
    gold, (assertions, experiencers) = [span.assertion for span in spans], zip(*results, strict=True)
    rows = [[name, value, *score_class(gold, assertions, value)] for value in ("negated", "uncertain") if value in gold]
    if any(gold_experiencers := [span.experiencer for span in spans]):
        rows += ([name, value, *score_class(gold_experiencers, experiencers, value)] for value in ("self", "other"))
    if peer_python:
        peer = ["negated" if value else "present" for value in run_medspacy(peer_python, records)["negations"]]
        # McNemar's exact test, on the mentions where only one system is right.
        wins = [
            (a == "negated") == (g == "negated")
            for g, a, b in zip(gold, assertions, peer, strict=True)
            if g and (a == "negated") != (b == "negated")
        ]
        p_value = binomtest(sum(wins), len(wins)).pvalue if wins else 1
        rows.append([name, f"negated, by medspaCy (p = {p_value:.4f})", *score_class(gold, peer, "negated")])
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--negex", help="the NegEx test kit, as a gzipped table")
    parser.add_argument("--nubes", help="a zip file of NUBes samples")
    parser.add_argument("--english", help="labelled English tweets")
    parser.add_argument("--spanish", help="labelled Spanish tweets")
    parser.add_argument("--medspacy", help="the Python of an environment with medspaCy")
    parser.add_argument("--split", default="test", choices=["validation", "test"], help="of NegEx and NUBes")
    args = parser.parse_args()

    rows = []
    if args.negex:
        rows += score_set("NegEx", negation_data.read_negex(args.negex, args.split), args.medspacy)
    if args.nubes:
        rows += score_set("NUBes", negation_data.read_nubes(args.nubes, args.split), None)
    if args.english:
        rows += score_set("English tweets", read_records(args.english), args.medspacy)
    if args.spanish:
        rows += score_set("Spanish tweets", read_records(args.spanish), None)
    print(format_table(["", "value", "gold", "precision", "recall", "F1"], rows))


if __name__ == "__main__":
    main()
