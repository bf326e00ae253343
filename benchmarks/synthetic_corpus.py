"""Benchmark inputs that are derived from a corpus."""

import random
from itertools import cycle, islice

from healthner import Record, read_records, write_records


def write_synthetic_corpus(path, source, record_count, tweets_per_text=1):
    """Repeat the training tweets. Each gets an id from 2019 to 2021, and its index as a suffix, so all are distinct."""
    tweets, rng = cycle(read_records(source, split="train")), random.Random(0)

    def create_record(index):
        parts = list(islice(tweets, tweets_per_text))
        text = "\n".join(part.text for part in parts)
        return Record(str(rng.randrange(12 * 10**17, 14 * 10**17)), f"{text} {index}", parts[0].spans)

    write_records(map(create_record, range(record_count)), path)
    return path


def write_training_sample(directory, source, record_count):
    """Return the paths of a training file and of a one-tweet validation file, which prevents a development split."""
    records = random.Random(0).sample(read_records(source, split="train"), record_count + 1)
    train_file, validation_file = directory / "train.jsonl", directory / "validation.jsonl"
    write_records(records[1:], train_file)
    write_records(records[:1], validation_file)
    return train_file, validation_file
