"""Escaping of CSV cells that a spreadsheet would evaluate as formulas."""

import re
from contextlib import suppress

from healthner.errors import InvalidRowError
from healthner.formats.cells import parse_list_cell
from healthner.formats.mention_rows import POST_TEXT_COLUMN
from healthner.records import Row

# Leading apostrophes are matched too, so that escaping is reversible.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")


def escape_formula(cell: str) -> str:
    return (
        f"'{cell}" if cell[:1] in "'=+-@\t\r" and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
    )


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def shift_spans_for_escaping(row: Row) -> Row:
    """If the text will be escaped, make the offsets index the escaped cell, which is what other programs read."""
    if not row.get("entities") or not (text := row.get("text")) or escape_formula(text) == text:
        return row
    spans = [_shift_span(span, 1) | {"text": text[span["start"] : span["end"]]} for span in row["entities"]]
    return row | {"entities": spans}


def shift_mention_for_escaping(row: Row) -> Row:
    """The same, for a row of one mention."""
    text = row[POST_TEXT_COLUMN] or ""
    return row if escape_formula(text) == text else _shift_span(row, 1)


def unescape_row(row: Row) -> Row:
    """Invert the escaping of a row. Offsets that do not cover their mention in the cell index the unescaped text."""
    if "\0'" not in "\0" + "\0".join(row.values()):  # no cell starts with an apostrophe
        return row
    cell, unescaped = row["text"], {name: unescape_formula(value) for name, value in row.items()}
    if unescaped["text"] != cell:
        with suppress(InvalidRowError, AttributeError, KeyError, TypeError):  # the span parser reports these
            spans = parse_list_cell(row["entities"])
            if all(span["start"] and cell[span["start"] : span["end"]] == span["text"] for span in spans):
                return unescaped | {"entities": [_shift_span(span, -1) for span in spans]}
    return unescaped


def _shift_span(span: Row, distance: int) -> Row:
    return span | {"start": span["start"] + distance, "end": span["end"] + distance}
