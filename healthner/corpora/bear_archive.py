"""The rows of BEAR's `bear.jsonl`, as the authors publish them."""

import tempfile
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import Any

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError, InvalidRowError, SourceNotFoundError
from healthner.formats.detection import read_rows
from healthner.formats.input_file import make_corruption_error
from healthner.formats.reader import RecordReader
from healthner.formats.span_parser import align_spans, parse_spans
from healthner.records import Record, Span

_FILE_NAME = "bear.jsonl"
_LINE_BREAK_PLACEHOLDER = "[NEWLINE]"
_SOURCE_HINT = "Pass the authors' zip file, its extracted directory, or that file."


def read_archive(path: Path, diagnostics: Diagnostics) -> list[Record]:
    """`path` is the zip file, a directory that contains bear.jsonl at any depth, or that file."""
    if not path.exists():
        raise SourceNotFoundError(f"There is no file or directory {path}.\n{_SOURCE_HINT}")
    if path.is_dir():
        file = path / _select_member(path, [str(file.relative_to(path)) for file in path.rglob(_FILE_NAME)])
        return _read_file(file, file, diagnostics)
    if path.suffix.lower() != ".zip":
        return _read_file(path, path, diagnostics)
    with tempfile.TemporaryDirectory() as directory:
        try:
            with zipfile.ZipFile(path) as archive:
                member = _select_member(path, archive.namelist())
                file = Path(archive.extract(member, directory))
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise make_corruption_error(path, error) from None
        return _read_file(file, path / member, diagnostics)


def _select_member(path: Path, names: list[str]) -> str:
    if not (members := [name for name in names if PurePath(name).name == _FILE_NAME]):
        raise InvalidDataError(f"{path} does not contain {_FILE_NAME}.\n{_SOURCE_HINT}")
    return min(members, key=len)


def _read_file(path: Path, location: Path, diagnostics: Diagnostics) -> list[Record]:
    """Errors name `location`, since `path` may be a temporary copy."""
    reader, records = RecordReader(diagnostics=diagnostics), []
    for line, row in read_rows(path, reader.options, reader.context):
        try:
            if isinstance(row, InvalidRowError):
                raise row
            records.append(_parse_row(row, diagnostics))
        except InvalidRowError as error:
            raise InvalidRowError(error.problem, location, line) from None
        except (AttributeError, KeyError, TypeError):
            problem = "this is not a row of BEAR, which has doc_id, doc_text, and entities with tag, begin and end."
            raise InvalidRowError(f"{problem}\nPass the authors' {_FILE_NAME}.", location, line) from None
    if not records:
        raise InvalidDataError(f"{location} has no tweets.\nDownload it again.")
    return records


def _parse_row(row: Any, diagnostics: Diagnostics) -> Record:
    """An entity's `char_sequence` omits punctuation, so only its offsets are read."""
    tweet_id, text, entities = str(row["doc_id"]), row["doc_text"], list((row["entities"] or {}).values())
    rows = [
        {"start": entity["begin"], "end": entity["end"], "label": entity["tag"]}
        for entity in entities
        if entity and entity["begin"] != entity["end"]
    ]
    spans = align_spans(parse_spans(rows, tweet_id), text, tweet_id, diagnostics)
    restored_text = text.replace(_LINE_BREAK_PLACEHOLDER, "\n")
    spans = [Span(_move_offset(text, span.start), _move_offset(text, span.end), span.label) for span in spans]
    kept_spans = [span for span in spans if restored_text[span.start : span.end].strip()]
    diagnostics[Diagnostic.EMPTY_SPAN] += len(entities) - len(rows) + len(spans) - len(kept_spans)
    return Record(tweet_id, restored_text, align_spans(kept_spans, restored_text, tweet_id, diagnostics))


def _move_offset(text: str, offset: int) -> int:
    """Return `offset` after each placeholder has become one character. An offset inside one moves to its start."""
    length = len(_LINE_BREAK_PLACEHOLDER)
    if (start := text.find(_LINE_BREAK_PLACEHOLDER, max(0, offset - length + 1), offset + length - 1)) >= 0:
        offset = start
    return offset - (length - 1) * text.count(_LINE_BREAK_PLACEHOLDER, 0, offset)
