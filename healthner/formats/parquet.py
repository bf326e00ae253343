"""Parquet files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from healthner.diagnostics import Diagnostic
from healthner.formats.input_file import InputFile, make_corruption_error
from healthner.formats.rows import ArrowTypes, NumberedRows, ReadContext, WriteContext
from healthner.formats.table_writer import SpooledTable, format_cell, spool_records
from healthner.records import Record, Row

_BATCHES_PER_ROW_GROUP = 50


def read_parquet(file: InputFile, context: ReadContext) -> NumberedRows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with file.open_seekable() as stream, pq.ParquetFile(stream) as parquet_file:
            schema = parquet_file.schema_arrow
            features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
            for field in schema:
                # A column whose type differs between files is inferred from its values.
                is_consistent = context.arrow_types.get(field.name, field.type) == field.type
                is_decoded = field.name in _get_class_names(features)
                context.arrow_types[field.name] = field.type if is_consistent and not is_decoded else None
            rows = (row for batch in parquet_file.iter_batches(256) for row in batch.to_pylist())
            yield from decode_class_labels(rows, features)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise make_corruption_error(file.name, error) from None


def _get_class_names(features: Mapping[str, Any]) -> dict[str, list[str]]:
    item_types = {key: spec[0] if isinstance(spec, list) else spec.get("feature") for key, spec in features.items()}
    return {key: spec["names"] for key, spec in item_types.items() if isinstance(spec, dict) and "names" in spec}


def decode_class_labels(rows: Iterable[Row], features: Mapping[str, Any]) -> NumberedRows:
    """Replace the integers in each list of `ClassLabel` with their names, from the `datasets` library's `features`."""
    names = _get_class_names(features)
    for row_number, row in enumerate(rows, 1):
        for key in names:
            row[key] = row[key] and [names[key][index] if index >= 0 else index for index in row[key]]
        yield row_number, row


def count_parquet_rows(path: Path) -> int:
    import pyarrow.parquet as pq

    return int(pq.read_metadata(path).num_rows)


def write_parquet(path: Path, records: Iterable[Record], context: WriteContext) -> None:
    from healthner.formats.arrow_schema import select_column_types

    with spool_records(records, path.parent, context) as table:
        column_types = select_column_types(table, context)
        while (name := _write_batches(path, table, column_types)) is not None:
            column_types[name] = None
    context.diagnostics[Diagnostic.COLUMN_AS_TEXT] += sum(arrow_type is None for arrow_type in column_types.values())


def _write_batches(path: Path, table: SpooledTable, column_types: ArrowTypes) -> str | None:
    """Write a column whose type is None as text. If a value does not fit its type, stop and return its column."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from healthner.formats.arrow_schema import CONVERSION_ERRORS

    schema = pa.schema({name: pa.string() if value is None else value for name, value in column_types.items()})
    batches: list[Any] = []
    with pq.ParquetWriter(path, schema) as writer:
        for rows in table.iter_batches():
            arrays = []
            for field in schema:
                values = [row.get(field.name) for row in rows]
                if column_types[field.name] is None:
                    values = [None if value is None else format_cell(value) for value in values]
                try:
                    arrays.append(pa.array(values, field.type))
                except CONVERSION_ERRORS:
                    if column_types[field.name] is None:
                        raise
                    return str(field.name)
            batches.append(pa.Table.from_arrays(arrays, schema=schema))
            if len(batches) == _BATCHES_PER_ROW_GROUP:
                writer.write_table(pa.concat_tables(batches).combine_chunks())
                batches.clear()
        if batches:
            writer.write_table(pa.concat_tables(batches))
    return None
