"""The usual way to fine-tune a tagger: the unmodified tokenizer, collator and Trainer. training.py launches it."""

import sys

from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
)

from healthner import read_records
from healthner.encoding.batching import IGNORE_INDEX
from healthner.encoding.windows import encode_tag_ids
from healthner.records import collect_labels
from healthner.text.tag_schemes import list_tags


def main():
    encoder_name, train_file, *flags = sys.argv[1:]
    records, tokenizer = read_records(train_file), AutoTokenizer.from_pretrained(encoder_name)
    tags = list_tags(collect_labels(records))
    encodings = tokenizer([record.text for record in records], return_offsets_mapping=True, truncation=True)
    labels = encode_tag_ids(records, [offsets[1:-1] for offsets in encodings.offset_mapping], tags)
    examples = [
        {"input_ids": ids, "labels": [IGNORE_INDEX, *tag_ids, IGNORE_INDEX]}
        for ids, tag_ids in zip(encodings.input_ids, labels, strict=True)
    ]
    model = AutoModelForTokenClassification.from_pretrained(encoder_name, num_labels=len(tags))
    (arguments,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses(flags)
    Trainer(model, arguments, DataCollatorForTokenClassification(tokenizer), examples).train()


if __name__ == "__main__":
    main()
