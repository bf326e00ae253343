"""Wall-clock time and peak memory of `enrich`, `counts` and `sample`, and medspaCy's rate on the same posts.

Each post is a corpus tweet with three mentions, which are drawn from all of the corpus's. One in ten gets a further
word or a misspelling, so that the number of distinct mentions grows with the input, as in a real stream.
"""

import argparse
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from negation import run_medspacy
from timing import HEALTHNER, time_command

from healthner import Record, Span, read_records, write_records
from healthner.cli.output import format_table
from healthner.records import collect_mentions, remove_overlaps

PEER_POST_COUNT = 2000


def iter_posts(corpus, size):
    rng, mentions = random.Random(0), collect_mentions(corpus)
    words = [word for record in corpus for word in record.text.split() if word.isalpha()]
    templates = [(record.text, spans[:3]) for record in corpus if len(spans := remove_overlaps(record.spans)) >= 3]
    for index in range(size):
        (template, slots), text, spans, offset = rng.choice(templates), "", [], 0
        for slot in slots:
            mention, label = rng.choice(mentions)
            if rng.random() < 0.1:
                cut = rng.randrange(len(mention))
                mention = rng.choice([f"{rng.choice(words)} {mention}", mention[:cut] + mention[cut] + mention[cut:]])
            text += template[offset : slot.start]
            spans.append(Span(len(text), len(text) + len(mention), label, mention, round(rng.uniform(0.4, 1), 4)))
            text, offset = text + mention, slot.end
        created_at = datetime(2021, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(365 * 86400))
        yield Record(str(10**18 + index), text + template[offset:], spans, {"created_at": created_at.isoformat()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="sample")
    parser.add_argument("--dataset_config_name")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 100_000, 1_000_000])
    parser.add_argument("--medspacy", help="the Python of an environment with medspaCy")
    args = parser.parse_args()

    corpus, rows = read_records(args.data, split="train", dataset_config_name=args.dataset_config_name), []
    with tempfile.TemporaryDirectory() as directory:
        tagged, enriched, table = (Path(directory, name) for name in ("tagged.jsonl", "enriched.jsonl", "counts.csv"))
        commands = {
            "enrich": ["enrich", tagged, "--output", enriched],
            "counts": ["counts", tagged, "--output", table],
            "counts, enriched": ["counts", enriched, "--output", table],
            "sample": ["sample", enriched, "--size", 10, "--output", Path(directory, "sample.json")],
        }
        write_records(iter_posts(corpus, 100), tagged)
        time_command(*HEALTHNER, *commands["enrich"])  # downloads and caches the vocabularies
        for size in args.sizes:
            write_records(iter_posts(corpus, size), tagged, overwrite=True)
            for name, argv in commands.items():
                seconds, peak_megabytes, _ = time_command(*HEALTHNER, *argv, "--overwrite")
                rows.append([name, size, f"{seconds:.1f}", round(size / seconds), peak_megabytes])
    if args.medspacy:
        seconds = run_medspacy(args.medspacy, iter_posts(corpus, PEER_POST_COUNT))["seconds"]
        rate = round(PEER_POST_COUNT / seconds)
        rows.append(["medspaCy, without start-up", PEER_POST_COUNT, f"{seconds:.1f}", rate, None])
    print(format_table(["", "posts", "seconds", "posts/s", "peak MB"], rows))


if __name__ == "__main__":
    main()
