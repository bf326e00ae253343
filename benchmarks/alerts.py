"""The weeks with an alert for some concepts, and the rate of alerts once the tweets' dates are shuffled."""

import argparse
import random
from dataclasses import replace

from healthner import count_mentions, read_records
from healthner.cli.output import format_table


def measure_alert_rate(records):
    """Return the alerts, and their shares of the concept-weeks with a mention and of those with four or more."""
    rows = [row for row in count_mentions(records).rows if row.concept_id and row.tweets]
    alert_count = sum(row.alert for row in rows)
    return [alert_count, len(rows), alert_count / len(rows), alert_count / sum(row.tweets >= 4 for row in rows)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("enriched")
    parser.add_argument("--terms", nargs="+", default=["ebola", "measles"])
    args = parser.parse_args()

    records = read_records(args.enriched)
    for row in count_mentions(records, terms=args.terms).rows:
        if row.alert and row.term:
            print(row.period, row.term, f"{row.tweets} of {row.all_tweets}", sep="\t")
    rows = [["real dates", *measure_alert_rate(records)]]
    for seed in range(3):
        metas = random.Random(seed).sample([record.meta for record in records], len(records))
        shuffled = [replace(record, meta=meta) for record, meta in zip(records, metas, strict=True)]
        rows.append([f"shuffled, seed {seed}", *measure_alert_rate(shuffled)])
    print(format_table(["", "alerts", "concept-weeks with a mention", "share", "of those with 4 or more"], rows))


if __name__ == "__main__":
    main()
