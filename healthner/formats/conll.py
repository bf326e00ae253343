"""CoNLL: a token and its tag on each line, and an empty line after each tweet."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidRowError
from healthner.formats.compression import open_text_writer
from healthner.formats.input_file import InputFile
from healthner.formats.rows import SCHEME_KEY, NumberedRows, ReadContext, WriteContext
from healthner.records import Record
from healthner.text.tag_schemes import Scheme, add_default_label, detect_scheme, encode_spans, is_tag
from healthner.text.tokenization import tokenize_record

_METADATA_COMMENT = re.compile(r"# ([\w.]+) = ?(.*)")
# Label Studio writes two placeholder columns, and then a tag whose label may contain spaces.
_LABEL_STUDIO_LINE = re.compile(r"([^ \t]+) -X- _ (.+)")


class _Sentence(NamedTuple):
    first_line: int
    tweet_id: str | None
    rows: list[list[str]]


def _split_cells(line: str) -> list[str]:
    if match := _LABEL_STUDIO_LINE.fullmatch(line):
        return [match[1], match[2].strip()]
    # str.split() would also split a token that contains a no-break space.
    cells = line.split("\t") if "\t" in line.strip(" \t") else line.split(" ")
    return [cell for cell in (cell.strip(" \t") for cell in cells) if cell]


def _is_tag(cell: str) -> bool:
    return is_tag(add_default_label(cell))


def _iter_sentences(lines: Iterable[str]) -> Iterator[_Sentence]:
    first_line, tweet_id = 0, None
    rows: list[list[str]] = []
    for line_number, line in enumerate(lines, 1):
        cells = _split_cells(line := line.rstrip("\r\n"))
        if not cells or cells[0] == "-DOCSTART-":
            if rows:
                yield _Sentence(first_line, tweet_id, rows)
                rows, tweet_id = [], None
        elif not rows and (comment := _METADATA_COMMENT.match(line)):
            tweet_id = comment[2] if comment[1] in ("id", "sent_id", "tweet_id") else tweet_id
        elif rows or not (line.startswith("# ") and not _is_tag(cells[-1])):
            first_line = first_line if rows else line_number
            rows.append(cells)
    if rows:
        yield _Sentence(first_line, tweet_id, rows)


def is_conll(first_lines: Sequence[str]) -> bool:
    """A bare letter counts as a tag only beside an O, since a line of text may end in "I" or "B"."""
    rows = [cells for sentence in _iter_sentences(first_lines) for cells in sentence.rows]
    tags = [cells[-1] for cells in rows if len(cells) > 1 and _is_tag(cells[-1])]
    return len(tags) > 0.8 * len(rows) and any(map(is_tag, tags))


def _detect_columns(first_lines: Sequence[str]) -> tuple[int, int]:
    """Return the index of the token column, and the negative index of the last column that consists mostly of tags."""
    sentences = [sentence.rows for sentence in _iter_sentences(first_lines)]
    rows = [cells for sentence in sentences for cells in sentence]
    column_count = max(map(len, rows), default=0)
    has_index_column = column_count > 2 and all(
        cells[0] in (str(index), str(index + 1)) for sentence in sentences for index, cells in enumerate(sentence)
    )
    tag_columns = (
        column
        for column in range(-1, -column_count, -1)
        if sum(len(cells) > -column and _is_tag(cells[column]) for cells in rows) > len(rows) / 2
    )
    return int(has_index_column), next(tag_columns, -1)


def read_conll(file: InputFile, context: ReadContext) -> NumberedRows:
    """The scheme is known only after the last line, so the lines are read twice, from a temporary copy."""
    token_column, tag_column = _detect_columns(file.head)

    def is_valid(cells: list[str]) -> bool:
        return len(cells) > token_column - tag_column and _is_tag(cells[tag_column])

    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as copy:
        copy.writelines(file.iter_lines())
        copy.seek(0)
        scheme = detect_scheme(
            [add_default_label(cells[tag_column]) for cells in sentence.rows if is_valid(cells)]
            for sentence in _iter_sentences(copy)
        )
        copy.seek(0)
        for first_line, tweet_id, rows in _iter_sentences(copy):
            if (index := next((index for index, cells in enumerate(rows) if not is_valid(cells)), None)) is not None:
                problem = f"{' '.join(rows[index])[:80]!r} is not a token and a tag such as O or B-Disease."
                yield first_line + index, InvalidRowError(f"{problem}\nCorrect the line.")
            else:
                tokens, tags = [cells[token_column] for cells in rows], [cells[tag_column] for cells in rows]
                yield first_line, {"id": tweet_id, "tokens": tokens, "ner_tags": tags, SCHEME_KEY: scheme}


def write_conll(path: Path, records: Iterable[Record], context: WriteContext, scheme: Scheme) -> None:
    diagnostics = context.diagnostics
    with open_text_writer(path) as file:
        for row_number, record in enumerate(records, 1):
            diagnostics[Diagnostic.UNLABELLED_AS_EMPTY] += record.entities is None
            text, offsets = record.text_or_empty, tokenize_record(record)
            if not (tokens := [text[start:end] for start, end in offsets]):
                diagnostics[Diagnostic.EMPTY_TEXT] += 1
                continue
            diagnostics[Diagnostic.DROPPED_ID] += record.id != str(row_number)
            diagnostics[Diagnostic.CHANGED_WHITESPACE] += " ".join(tokens) != text
            tags = encode_spans(offsets, record.spans, scheme, diagnostics)
            file.write("".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n")
