"""The config `tokens` of a built dataset: words with IOB2 tags, the layout that most training scripts read."""

import json
from collections.abc import Iterator, Mapping

import pyarrow as pa

from healthner.diagnostics import Diagnostics
from healthner.records import Record, Span, collect_labels
from healthner.storage.dataset_manifest import SplitSize
from healthner.text.tag_schemes import encode_spans, list_tags
from healthner.text.tokenization import tokenize_record

TOKENS_CONFIG = "tokens"
_COLUMNS = {"id": pa.string(), "tokens": pa.list_(pa.string()), "ner_tags": pa.list_(pa.int64())}


def build_token_tables(tables: Mapping[str, pa.Table], diagnostics: Diagnostics) -> dict[str, pa.Table]:
    """Convert the labelled rows of `tables`. The words do not depend on the spans, so they reveal no gold boundary."""
    splits = {split: records for split, table in tables.items() if (records := list(_iter_labelled_records(table)))}
    tags = list_tags(collect_labels(record for records in splits.values() for record in records), "iob2")
    tag_ids = {tag: index for index, tag in enumerate(tags)}
    # The `datasets` library reads its feature types from this metadata.
    features = {"ner_tags": {"feature": {"names": tags, "_type": "ClassLabel"}, "_type": "List"}}
    schema = pa.schema(_COLUMNS, {"huggingface": json.dumps({"info": {"features": features}})})

    def to_row(record: Record) -> dict[str, object]:
        offsets = tokenize_record(record)
        tokens = [record.text_or_empty[start:end] for start, end in offsets]
        record_tags = encode_spans(offsets, record.spans, "iob2", diagnostics)
        return {"id": record.id, "tokens": tokens, "ner_tags": [tag_ids[tag] for tag in record_tags]}

    return {split: pa.Table.from_pylist(list(map(to_row, records)), schema) for split, records in splits.items()}


def _iter_labelled_records(table: pa.Table) -> Iterator[Record]:
    for row in table.to_pylist() if "entities" in table.column_names else ():
        if row["entities"] is not None:
            spans = [Span(span["start"], span["end"], span["label"]) for span in row["entities"]]
            yield Record(row["id"], row["text"], spans, json.loads(row.get("meta") or "{}"))


def measure_token_table(table: pa.Table) -> SplitSize:
    """The B tags are those with an odd id."""
    mention_count = sum(tag_id % 2 for tag_ids in table["ner_tags"].to_pylist() for tag_id in tag_ids)
    return SplitSize(tweets=table.num_rows, mentions=mention_count)
