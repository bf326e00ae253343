"""Conversion between dataclasses and stored JSON.

A field is stored under its name, unless `map_to_key` gives it another key. A None value is omitted if the field's
default is None and it is not declared `nullable`.
"""

from dataclasses import field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin


def map_to_key(key: str | None = None, *, nullable: bool = False, **field_options: Any) -> Any:
    """Declare a dataclass field that is stored under `key`. With `nullable`, a None value is stored as null."""
    return field(metadata={"key": key, "nullable": nullable}, **field_options)


def serialize_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): serialize_value(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    return {
        entry.metadata.get("key") or entry.name: serialize_value(getattr(value, entry.name))
        for entry in fields(value)
        if getattr(value, entry.name) is not None or entry.default is not None or entry.metadata.get("nullable")
    }


def deserialize_value(hint: Any, value: Any) -> Any:
    """Invert `serialize_value` for a value of the type `hint`. Unknown keys are ignored."""
    if value is None:
        return None
    if get_origin(hint) is UnionType:
        hint = next(member for member in get_args(hint) if member is not NoneType)
    if get_origin(hint) is dict:
        return {key: deserialize_value(get_args(hint)[1], item) for key, item in value.items()}
    if not (isinstance(hint, type) and is_dataclass(hint)):
        return value
    entries = {entry.metadata.get("key") or entry.name: entry for entry in fields(hint)}
    return hint(
        **{entries[key].name: deserialize_value(entries[key].type, value[key]) for key in entries.keys() & value}
    )
