"""doccano's JSON Lines. It counts UTF-16 units, or graphemes under a project option, and states no mention."""

from collections.abc import Sequence

from healthner.formats.cells import CellKind, classify_cell
from healthner.formats.columns import rename_reserved_columns
from healthner.formats.offsets import OffsetMap, OffsetUnit, has_astral_characters
from healthner.records import Record, Row

# Marks a row of ours whose offsets differ from code points. doccano imports it as metadata.
UTF16_KEY = "utf16_offsets"
# Keys that only doccano's exports have.
_EXPORT_KEYS = frozenset({"Comments", "annotation_approver"})
# Columns of these names would be read back as the row's id, text or labels, or as another tool's export.
_RESERVED_KEYS = ("id", "text", "label", "entities", "spans", "answer")


def _has_data_key(row: Row) -> bool:
    """Versions 1.3 and 1.4 call the text `data`."""
    return isinstance(row.get("data"), str) and isinstance(row.get("label"), list) and "text" not in row


def _is_exported_row(row: Row) -> bool:
    """A project with relations exports `entities`. Without `start_offset`, that column is healthner's."""
    if "entities" in row:
        return classify_cell(row["entities"]) is CellKind.SPANS and "start_offset" in str(row["entities"])
    return not _EXPORT_KEYS.isdisjoint(row)


def list_offset_units(sample: Sequence[Row]) -> list[OffsetUnit]:
    """Return the units that the file may count in, the most likely first."""
    if any(map(_is_exported_row, sample)):
        return [OffsetUnit.UTF16, OffsetUnit.GRAPHEME, OffsetUnit.CODE_POINT]
    # Some versions export only these keys, which is also how other programs write files for doccano to import.
    if any(type(row.get("id")) is int and classify_cell(row.get("label")) is CellKind.SPANS for row in sample):
        return [OffsetUnit.CODE_POINT, OffsetUnit.UTF16]
    return [OffsetUnit.CODE_POINT]


def is_export_with_data_key(sample: Sequence[Row]) -> bool:
    return bool(sample) and all(map(_has_data_key, sample))


def rename_data_key(row: Row) -> list[Row]:
    return [{"text" if key == "data" else key: value for key, value in row.items()}]


def to_example(record: Record) -> Row:
    text, meta = record.text_or_empty, rename_reserved_columns(record.meta, _RESERVED_KEYS)
    row = {**meta, "id": record.id, "text": text}
    if record.entities is not None:
        offsets: Sequence[int] = range(len(text) + 1)
        if has_astral_characters(text):
            offsets, row[UTF16_KEY] = OffsetMap(text).utf16_offsets, True
        row["label"] = [[offsets[span.start], offsets[span.end], span.label] for span in record.entities]
    return row
