"""JSON values. orjson handles nearly all, and the `json` module those that orjson rejects or rounds."""

import base64
import json
import math
import re
from itertools import repeat
from typing import Any

import orjson

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidRowError

MAX_NESTING_DEPTH = 200
# Maps digits and the minus sign to "0", and "{" to "[". Searching the result is much faster than a regular expression.
_CHARACTER_CLASSES = bytes.maketrans(b"-123456789{", b"0000000000[")
# orjson parses an integer beyond 64 bits as a float.
_LONG_NUMBER = b"0" * 20
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def parse_json(text: str, diagnostics: Diagnostics | None = None) -> Any:
    """Raise JSONDecodeError for invalid JSON, and UnicodeEncodeError if `text` has undecodable bytes."""
    content = text.encode()
    classes = content.translate(_CHARACTER_CLASSES)
    try:
        value = _parse_exactly(text, diagnostics) if _LONG_NUMBER in classes else orjson.loads(content)
    except orjson.JSONDecodeError:
        value = _parse_exactly(text, diagnostics)
    if len(classes) > MAX_NESTING_DEPTH * 2 and classes.count(b"[") > MAX_NESTING_DEPTH and _is_too_deep(value):
        raise _make_depth_error()
    return value


def parse_ordinary_lines(lines: list[str]) -> list[Any] | None:
    """Return the value of each of `lines`, or None if any needs `parse_json`. This makes no Python call per line."""
    try:
        classes = "".join(lines).encode().translate(_CHARACTER_CLASSES)
        bracket_count = max(map(bytes.count, classes.split(b"\n"), repeat(b"[")))
        return None if _LONG_NUMBER in classes or bracket_count > MAX_NESTING_DEPTH else list(map(orjson.loads, lines))
    except ValueError:
        return None


def _parse_exactly(text: str, diagnostics: Diagnostics | None) -> Any:
    """Also accept NaN, which is an empty pandas cell, and half of an emoji that was truncated in UTF-16."""
    repaired = _ESCAPE.sub(lambda match: r"\ufffd" if match[1] else match[0], text)
    try:
        value = json.loads(repaired.removeprefix("\ufeff"), parse_constant=_parse_constant)
    except RecursionError:
        raise _make_depth_error() from None
    if diagnostics is not None and repaired != text:
        diagnostics[Diagnostic.REPLACED_SURROGATE] += 1
    return value


def _parse_constant(name: str) -> float | None:
    return None if math.isnan(number := float(name)) else number


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING_DEPTH + 1):
        children = (child for parent in level for child in (parent.values() if type(parent) is dict else parent))
        if not (level := [child for child in children if type(child) in (dict, list)]):
            return False
    return True


def _make_depth_error() -> InvalidRowError:
    return InvalidRowError(f"the JSON is nested over {MAX_NESTING_DEPTH} levels deep.\nRemove the nested field.")


def _convert_value(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):  # NumPy
        return value.tolist()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def to_json_line(value: object) -> bytes:
    try:
        return orjson.dumps(value, _convert_value, orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:
        return json.dumps(value, default=_convert_value, separators=(",", ":")).encode() + b"\n"


def to_json_text(value: object) -> str:
    return to_json_line(value)[:-1].decode()
