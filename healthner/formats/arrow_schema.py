"""The Arrow type of each column of a table that is written as Parquet."""

from collections.abc import Collection, Sequence
from typing import Any, get_type_hints

import pyarrow as pa

from healthner.formats.mention_rows import LEADING_COLUMNS
from healthner.formats.rows import ArrowTypes, WriteContext
from healthner.formats.table_writer import SpooledTable
from healthner.options import parse_type_hint
from healthner.records import OPTIONAL_SPAN_FIELDS, REQUIRED_SPAN_FIELDS, Span

CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError)
# An object whose keys are data, such as a count for each word, would give a struct with a field for each key.
_MAX_STRUCT_FIELDS = 500
_MAX_TYPE_DEPTH = 20


def build_entities_type(field_names: Collection[str] = REQUIRED_SPAN_FIELDS) -> Any:
    """Return the Arrow type of a list of spans that have the fields `field_names`."""
    arrow_types = {int: pa.int32(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
    hints = {name: hint for name, hint in get_type_hints(Span).items() if name in field_names}
    return pa.list_(pa.struct({name: arrow_types[parse_type_hint(hint).item_type] for name, hint in hints.items()}))


def select_column_types(table: SpooledTable, context: WriteContext) -> ArrowTypes:
    """Return the type that each column had in the input, or else an inferred one, or None if no type fits."""
    types: ArrowTypes = {name: context.arrow_types.get(name) for name in table.column_types}
    if context.has_mention_rows:
        types |= {name: None for name in LEADING_COLUMNS if name in types}
    else:
        types |= {"id": pa.string(), "text": pa.string(), "entities": None}
        if table.span_keys <= {*REQUIRED_SPAN_FIELDS, *OPTIONAL_SPAN_FIELDS}:
            types["entities"] = build_entities_type({*REQUIRED_SPAN_FIELDS, *table.span_keys})
    # Arrow would coerce other mixtures, such as True to 1.0.
    value_types = {name: table.column_types[name] - {type(None)} for name in types if types[name] is None}
    inferred = {name: pa.null() for name, classes in value_types.items() if len(classes) < 2 or classes == {int, float}}
    for batch in table.iter_batches() if inferred else ():
        for name in list(inferred):
            try:
                inferred[name] = _extend_type(inferred[name], [row.get(name) for row in batch])
            except CONVERSION_ERRORS:
                del inferred[name]
    return types | {name: arrow_type for name, arrow_type in inferred.items() if _is_storable(arrow_type)}


def _extend_type(known_type: Any, values: Sequence[object]) -> Any:
    try:
        new_type = pa.array(values).type
    except OverflowError:
        return pa.array(values, pa.uint64()).type
    if known_type == pa.uint64() and new_type == pa.int64():
        return known_type
    schemas = [pa.schema({"column": arrow_type}) for arrow_type in (known_type, new_type)]
    unified_type = pa.unify_schemas(schemas, promote_options="permissive")[0].type
    if _count_fields(unified_type) > _MAX_STRUCT_FIELDS:
        raise TypeError("too many fields")
    return unified_type


def _list_children(arrow_type: Any) -> list[Any]:
    return [arrow_type.field(index).type for index in range(arrow_type.num_fields)]


def _count_fields(arrow_type: Any) -> int:
    return 1 + sum(map(_count_fields, _list_children(arrow_type)))


def _is_storable(arrow_type: Any, depth: int = 0) -> bool:
    """Parquet has no empty struct, and its reader limits the depth of a schema."""
    children = _list_children(arrow_type)
    is_empty_struct = pa.types.is_struct(arrow_type) and not children
    return depth < _MAX_TYPE_DEPTH and not is_empty_struct and all(_is_storable(child, depth + 1) for child in children)
