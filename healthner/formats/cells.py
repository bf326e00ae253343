"""Cells that contain lists: as JSON, or as Python and NumPy print them."""

import ast
import re
import warnings
from enum import Enum, auto
from typing import Any

import orjson

from healthner.errors import InvalidRowError
from healthner.formats.json_values import parse_json
from healthner.records import Span

_OFFSET_KEYS = ("start", "start_offset", "end", "end_offset")
_SPAN_LIST_START = re.compile(
    rf"""\[\s*(?:[\[(]\s*["']?(?:np\.\w+\()?\d|\{{.*?["'](?:{"|".join(_OFFSET_KEYS)})["']\s*:)""", re.DOTALL
)
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?)"""
# NumPy wraps a scalar as `np.int64(3)`, and separates the items of an array by whitespace alone.
_LITERAL_TOKEN = re.compile(rf"""np\.\w+(?=\()|({_STRING}|[^'"\s,:\[{{(]++)(\s++(?=[^,:\]}})]))?""", re.DOTALL)


class CellKind(Enum):
    MISSING = auto()
    EMPTY_LIST = auto()
    SPANS = auto()
    # Such as X's `entities`, an object of hashtags and links; or a `label` that is a document-level class.
    OTHER = auto()


def classify_cell(value: object) -> CellKind:
    """A list has the kind of its first item. A malformed span is still a span, so that it gets an error."""
    if isinstance(value, list):
        if not value:
            return CellKind.EMPTY_LIST
        if isinstance(item := value[0], Span):
            return CellKind.SPANS
        if isinstance(item, dict):
            return CellKind.OTHER if item.keys().isdisjoint(_OFFSET_KEYS) else CellKind.SPANS
        is_triple = isinstance(item, list | tuple) and len(item) > 2 and str(item[0]).lstrip("-")[:1].isdigit()
        return CellKind.SPANS if is_triple else CellKind.OTHER
    if not isinstance(value, str):
        return CellKind.MISSING if value is None or value != value else CellKind.OTHER
    if (text := value.strip()) in ("", "[]"):
        return CellKind.EMPTY_LIST if text else CellKind.MISSING
    return CellKind.SPANS if _SPAN_LIST_START.match(text) else CellKind.OTHER


def parse_list_cell(value: Any) -> Any:
    """Parse a string, and return other types unchanged. An empty string gives None."""
    if not isinstance(value, str):
        return value
    if not (text := value.strip()):
        return None
    try:
        return parse_json(text)
    except ValueError:
        return _parse_literal(text)


def _parse_literal(text: str) -> Any:
    # Python would concatenate the strings of ['a' 'b'].
    source = _LITERAL_TOKEN.sub(lambda match: (match[1] or "") + ("," if match[2] else ""), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            # The JSON round trip rejects literals that no writer can store, such as the `...` of an abridged array.
            return orjson.loads(orjson.dumps(ast.literal_eval(source)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InvalidRowError(
            f"the cell {text[:40]!r} is not a complete JSON or Python list.\nCorrect the row, or export JSON Lines."
        ) from None
