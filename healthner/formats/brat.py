"""brat standoff: ID.txt and ID.ann. A tweet with no .ann file is unlabelled."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidRowError, UnsupportedOutputError
from healthner.formats.input_file import read_text
from healthner.formats.rows import NumberedRows, WriteContext
from healthner.records import ENRICHMENT_KEYS, Record, Row, select_enrichment

_ENTITY_LINE = re.compile(r"(T\S*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(.*)")
# A value is percent-encoded, since it may have no whitespace.
_ATTRIBUTE_LINE = re.compile(rf"A\S*\t({'|'.join(ENRICHMENT_KEYS)}) (T\S*) (\S+)\s*")
_SAFE_FILE_NAME = re.compile(r"\w[\w.\-]{0,200}")


def is_brat_file(path: Path) -> bool:
    return path.suffix == ".ann" or (path.suffix == ".txt" and path.with_suffix(".ann").exists())


def list_pair(path: Path) -> tuple[Path, Path]:
    return path.with_suffix(".txt"), path.with_suffix(".ann")


def read_brat(path: Path, encoding: str | None, diagnostics: Diagnostics) -> NumberedRows:
    """`path` is either file of the pair."""
    text_path, annotation_path = list_pair(path)
    row: Row = {"id": path.stem, "text": read_text(text_path, encoding)}
    if annotation_path.exists():
        entities, attributes = list[tuple[str, Row]](), defaultdict[str, Row](dict)
        for line_number, line in enumerate(re.split(r"\r?\n", read_text(annotation_path, encoding)), 1):
            if match := _ATTRIBUTE_LINE.fullmatch(line):
                attributes[match[2]][match[1]] = _parse_attribute(match[1], match[3])
            elif not line.lstrip().startswith("T"):
                diagnostics[Diagnostic.BRAT_NON_ENTITY_LINE] += bool(line.strip())
            elif match := _ENTITY_LINE.fullmatch(line.lstrip()):
                parts = _parse_entity(*match.groups()[1:], text=row["text"], diagnostics=diagnostics)
                entities += ((match[1], part) for part in parts)
            else:
                problem = "this is not `T1<TAB>Label START END<TAB>text`.\nCorrect the line."
                yield line_number, InvalidRowError(problem, annotation_path, line_number)
                return
        row["entities"] = [entity | attributes[key] for key, entity in entities]
    yield 0, row


def _parse_attribute(name: str, value: str) -> str | float:
    return float(value) if name == "concept_score" and re.fullmatch(r"\d+(\.\d+)?", value) else unquote(value)


def _parse_entity(label: str, offsets: str, mention: str, *, text: str, diagnostics: Diagnostics) -> list[Row]:
    """brat splits a span at each line break, so fragments that only whitespace separates form one span."""
    fragments = [tuple(map(int, fragment.split())) for fragment in offsets.split(";")]
    ordered = sorted(fragments)
    if all(end <= start and not text[end:start].strip() for (_, end), (start, _) in pairwise(ordered)):
        # The stated mention has the fragments in the order of the line.
        stated_mention = mention if fragments == ordered else None
        return [{"start": ordered[0][0], "end": ordered[-1][1], "label": label, "text": stated_mention}]
    diagnostics[Diagnostic.DISCONTINUOUS_SPAN] += 1
    return [{"start": start, "end": end, "label": label} for start, end in ordered]


def write_text_file(directory: Path, record: Record) -> Path:
    path = directory / f"{record.id}.txt"
    if not _SAFE_FILE_NAME.fullmatch(record.id) or path.exists():
        raise UnsupportedOutputError(
            f"The id {record.id!r} is a duplicate, or is not a valid file name.\nUse unique ids of letters and digits."
        )
    path.write_bytes(record.text_or_empty.encode())
    return path


def write_brat(directory: Path, records: Iterable[Record], context: WriteContext) -> None:
    directory.mkdir()
    for record in records:
        path = write_text_file(directory, record)
        lines = []
        for number, span in enumerate(record.spans, 1):
            fragments = list(re.finditer(r"[^\r\n]+", record.get_mention(span)))
            offsets = ";".join(f"{span.start + match.start()} {span.start + match.end()}" for match in fragments)
            label = "_".join(span.label.split())
            context.diagnostics[Diagnostic.CHANGED_LABEL] += label != span.label
            lines.append(f"T{number}\t{label} {offsets}\t{' '.join(match[0] for match in fragments)}\n")
            for name, value in select_enrichment(span.extra).items():
                lines.append(f"A{len(lines)}\t{name} T{number} {quote(str(value), ':')}\n")
        if record.entities is not None:
            path.with_suffix(".ann").write_bytes("".join(lines).encode())
