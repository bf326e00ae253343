"""JSON Lines, and JSON files with one array or object."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from healthner.errors import InvalidDataError, InvalidRowError
from healthner.formats.compression import open_binary
from healthner.formats.input_file import MAX_LINE_LENGTH, InputFile, describe_decoding_error
from healthner.formats.json_values import parse_json, parse_ordinary_lines, to_json_line
from healthner.formats.rows import NumberedRows, ReadContext
from healthner.records import Row

# The JavaScript assignment that precedes the array in the tweets.js of an X account's archive.
X_ARCHIVE_PREFIX = re.compile(r"\A\s*window\.YTD\.[\w.]+\s*=")


def is_json(text: str) -> bool:
    try:
        parse_json(text)
    except (ValueError, InvalidRowError):
        return False
    return True


def read_jsonl(file: InputFile, context: ReadContext) -> NumberedRows:
    first_line = 1
    for lines in file.iter_unchecked_blocks():
        if (values := parse_ordinary_lines(lines)) is not None:
            yield from enumerate(values, first_line)
        else:
            numbered_lines = ((number, line) for number, line in enumerate(lines, first_line) if line.strip())
            yield from ((number, _parse_line(line, file, context)) for number, line in numbered_lines)
        first_line += len(lines)


def _parse_line(line: str, file: InputFile, context: ReadContext) -> Any:
    """JSON is UTF-8 by definition, so a line with an invalid byte is more often damaged than in another encoding."""
    try:
        return parse_json(line, context.diagnostics)
    except InvalidRowError as error:
        return error
    except UnicodeEncodeError:
        return InvalidRowError(describe_decoding_error(file.encoding))
    except ValueError as error:
        return InvalidRowError(_describe_error(error))


def read_json_array(file: InputFile, context: ReadContext) -> NumberedRows:
    """Number the items instead of the lines. A single object is one item. The file is parsed in memory."""
    lines, character_count = [], 0
    for line in file.iter_lines():
        if (character_count := character_count + len(line)) >= MAX_LINE_LENGTH:
            raise InvalidDataError(f"{file.name} is one JSON value of over 1 GB.\nSave it as JSON Lines.")
        lines.append(line)
    text, lines = X_ARCHIVE_PREFIX.sub("", "".join(lines)), []
    try:
        value = parse_json(text, context.diagnostics)
    except InvalidRowError as error:
        raise InvalidRowError(error.problem, file.name) from None
    except ValueError as error:
        raise InvalidRowError(_describe_error(error), file.name, getattr(error, "lineno", None)) from None
    yield from enumerate(value if isinstance(value, list) else [value], 1)


def _describe_error(error: ValueError) -> str:
    reason = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
    return f"this is not valid JSON ({reason}).\nCorrect or remove the line."


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    with open_binary(path, "wb") as file:
        for row in rows:
            file.write(to_json_line(row))


def write_json_array(path: Path, rows: Iterable[Row]) -> None:
    with open_binary(path, "wb") as file:
        file.write(b"[")
        for index, row in enumerate(rows):
            file.write(b"," * bool(index) + to_json_line(row))
        file.write(b"]\n")
