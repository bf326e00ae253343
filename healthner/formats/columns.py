"""Lookup of columns by name or by dotted path, and the usual names of each role."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from healthner.records import Row
from healthner.text.normalization import normalize_column_name

# The normalized names of the column for each role, in order of preference.
X_ID_NAMES = ("idstr", "tweetid", "tweetsid", "statusid")
ID_NAMES = (*X_ID_NAMES, "id")
TEXT_NAMES = ("fulltext", "text", "tweettext", "tweet", "rawcontent", "content", "texto", "body", "sentence")
# The body of a Reddit post. Its text also includes its title.
REDDIT_POST_NAMES = ("selftext",)
SPAN_NAMES = ("entities", "spans", "label", "labels", "ents", "ner")
TOKEN_NAMES = ("tokens", "words")
TAG_NAMES = ("nertags", "ner", "tags", "labels", "label")
# Reddit's `created` is in its server's time zone, so `created_utc` precedes it.
DATE_NAMES = (
    "createdutc", "createdat", "date", "datetime", "timestamp", "timestampms", "tweetcreatedat", "publishedat",
    "postedat", "created", "fecha", "day",
)  # fmt: skip
# The first columns of each table that healthner writes.
RECORD_COLUMNS = ("id", "text", "entities")


@lru_cache(maxsize=1024)
def find_columns(keys: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the `keys` that match `names`, in the order of `names`. Matching ignores case, spaces and punctuation."""
    return tuple(key for name in names for key in keys if normalize_column_name(key) == name)


@lru_cache(maxsize=1024)
def find_column(keys: tuple[str, ...], name: str) -> str | None:
    """Return the key for a name that the user gave. An exact match is preferred."""
    return name if name in keys else next(iter(find_columns(keys, (normalize_column_name(name),))), None)


def find_path(row: Row, name: str) -> list[str | int] | None:
    """Return the keys that lead to the column `name`, or to a nested field such as `record.text` or `posts.0.text`."""
    if key := find_column(tuple(row), name):
        return [key]
    path: list[str | int] = []
    value: Any = row
    for part in name.split("."):
        value = _parse_container(value)
        if isinstance(value, dict) and (key := find_column(tuple(value), part)):
            path.append(key)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            path.append(int(part))
        else:
            return None
        value = value[path[-1]]
    return path


def find_meta_path(meta: Row, name: str) -> list[str | int] | None:
    """`name` may start with `meta.`, as the field does in a JSON Lines record."""
    return (find_path(meta, name) or find_path(meta, name.removeprefix("meta."))) if meta else None


def get_nested_value(row: Row, path: Sequence[str | int]) -> Any:
    value: Any = row
    for key in path:
        value = _parse_container(value)[key]
    return value


def remove_nested_value(container: Any, path: Sequence[str | int]) -> Any:
    """Return a copy of `container` without the field at `path`."""
    copy = _parse_container(container).copy()
    if path[1:]:
        copy[path[0]] = remove_nested_value(copy[path[0]], path[1:])
    else:
        del copy[path[0]]
    return copy


def _parse_container(value: Any) -> Any:
    """A CSV or xlsx cell stores an object or a list as JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def rename_reserved_columns(meta: Row, reserved_names: Iterable[str]) -> Row:
    """Prefix each of `reserved_names` among the keys of `meta` with `meta_`, until it is unique."""
    if meta.keys().isdisjoint(reserved_names):
        return meta
    return {_find_unused_name(key, meta) if key in reserved_names else key: value for key, value in meta.items()}


def _find_unused_name(name: str, used_names: Container[str]) -> str:
    while name in used_names:
        name = f"meta_{name}"
    return name
