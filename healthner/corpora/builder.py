"""Datasets as directories of Parquet files, which `load_dataset` opens by path or by Hub id."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from healthner.corpora.token_config import TOKENS_CONFIG, build_token_tables, measure_token_table
from healthner.diagnostics import Diagnostic, Diagnostics, format_diagnostics
from healthner.formats.arrow_schema import build_entities_type
from healthner.formats.json_values import to_json_text
from healthner.records import Record
from healthner.storage.dataset_manifest import DatasetInfo, DatasetManifest, SplitSize


@dataclass(kw_only=True)
class DatasetBuild:
    """A dataset in memory, before it is written."""

    info: DatasetInfo
    description: str
    # The held-out split that may be used for model selection.
    selection_split: str | None
    # A table for each config and split. The first config is the default.
    configs: dict[str, dict[str, pa.Table]]
    diagnostics: Diagnostics
    # The contents of further text files, by name. They are not pushed.
    extra_files: dict[str, str] = field(default_factory=dict)


def to_tables(splits: Mapping[str, Sequence[Record]]) -> dict[str, pa.Table]:
    """The non-empty splits share one schema. `meta` is a JSON string, since its keys differ between rows."""
    all_records = [record for records in splits.values() for record in records]
    columns = {"id": pa.string(), "text": pa.string()}
    if any(record.entities is not None for record in all_records):
        columns["entities"] = build_entities_type()
    if any(record.meta for record in all_records):
        columns["meta"] = pa.string()
    return {
        split: pa.Table.from_pylist(
            [record.to_dict() | {"meta": to_json_text(record.meta)} for record in records], pa.schema(columns)
        )
        for split, records in splits.items()
        if records
    }


def count_dropped_span_keys(records: Iterable[Record], diagnostics: Diagnostics) -> None:
    """The tables have no column for a span's `extra`."""
    diagnostics[Diagnostic.DROPPED_SPAN_KEYS] += sum(bool(span.extra) for record in records for span in record.spans)


def write_dataset(directory: Path, build: DatasetBuild) -> DatasetManifest:
    (directory / "data").mkdir(parents=True)
    configs = {name: tables for name, tables in build.configs.items() if tables}
    sizes = {name: {split: _measure_table(tables[split]) for split in tables} for name, tables in configs.items()}
    token_diagnostics = Diagnostics()
    if token_tables := build_token_tables(configs.get("default", {}), token_diagnostics):
        configs[TOKENS_CONFIG] = token_tables
        sizes[TOKENS_CONFIG] = {split: measure_token_table(table) for split, table in token_tables.items()}
    token_losses = {f"{TOKENS_CONFIG}: {name}": count for name, count in format_diagnostics(token_diagnostics).items()}
    paths = {
        name: {split: _write_table(directory, f"{name}-{split}", table) for split, table in tables.items()}
        for name, tables in configs.items()
    }
    for name, text in build.extra_files.items():
        (directory / name).write_text(text, encoding="utf-8")
    manifest = DatasetManifest(
        **asdict(build.info),
        description=build.description,
        selection_split=build.selection_split,
        configs=paths,
        sizes=sizes,
        files=[path for config_paths in paths.values() for path in config_paths.values()],
        contains_text=any("text" in table.column_names for tables in configs.values() for table in tables.values()),
        diagnostics=format_diagnostics(build.diagnostics) | token_losses,
    )
    manifest.write(directory)
    return manifest


def _write_table(directory: Path, stem: str, table: pa.Table) -> str:
    """Return the relative path. It includes a content hash, since the `datasets` cache is keyed by file name."""
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer)
    content = buffer.getvalue().to_pybytes()
    path = f"data/{stem}-{hashlib.sha256(content).hexdigest()[:12]}.parquet"
    (directory / path).write_bytes(content)
    return path


def _measure_table(table: pa.Table) -> SplitSize:
    span_columns = [table[column.name].to_pylist() for column in table.schema if pa.types.is_list(column.type)]
    mention_count = sum(len(spans or ()) for column in span_columns for spans in column)
    return SplitSize(tweets=table.num_rows, mentions=mention_count)
