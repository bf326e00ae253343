"""The SocialDisNER layout: mentions.tsv, and a directory for each split with an ID.txt file for each tweet."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePath

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError, InvalidRowError
from healthner.formats.brat import write_text_file
from healthner.formats.input_file import describe_decoding_error, make_corruption_error
from healthner.formats.rows import NumberedRows, WriteContext
from healthner.formats.span_parser import align_spans, parse_spans
from healthner.formats.submission import parse_mentions, write_submission
from healthner.records import Record, Row

UNLABELLED_SPLIT = "test"

_MENTIONS_FILE = "mentions.tsv"
_SPLITS_BY_DIRECTORY = {
    "training": "train",
    "validation": "validation",
    "test-data-txt-files": UNLABELLED_SPLIT,
    "tweets": "train",
}


def is_archive(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".zip"
    has_mentions = any(next(path.glob("*/" * depth + _MENTIONS_FILE), None) for depth in range(4))
    return has_mentions and any(file.parent.name in _SPLITS_BY_DIRECTORY for file in path.rglob("*.txt"))


class Archive:
    """The organisers' zip file, or a directory that contains its files at any depth."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        try:
            self._zip = None if path.is_dir() else zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            raise InvalidDataError(f"{path} is not a complete zip file.\nDownload it again.") from None
        names = self._zip.namelist() if self._zip else [file.relative_to(path).as_posix() for file in path.rglob("*")]
        files = [PurePath(name) for name in sorted(names) if not re.search(r"(^|/)(\.|__MACOSX)", name)]
        self.text_files: dict[str, list[PurePath]] = defaultdict(list)
        for file in files:
            if file.suffix == ".txt" and file.parent.name in _SPLITS_BY_DIRECTORY:
                self.text_files[_SPLITS_BY_DIRECTORY[file.parent.name]].append(file)
        mention_files = [file for file in files if file.name == _MENTIONS_FILE]
        if not mention_files or not self.text_files:
            raise InvalidDataError(
                f"{path} does not contain {_MENTIONS_FILE} and training/ID.txt files.\n"
                "Pass the organisers' complete archive. Extract any other zip file first."
            )
        self._mentions_file = min(mention_files, key=lambda file: len(file.parts))
        self.mentions_path = path / self._mentions_file

    def _read_member(self, file: PurePath) -> str:
        try:
            content = self._zip.read(file.as_posix()) if self._zip else (self._path / file).read_bytes()
            return content.decode(self._encoding or "utf-8")
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise make_corruption_error(self._path, error) from None
        except UnicodeError:
            raise InvalidRowError(describe_decoding_error(self._encoding), self._path / file) from None

    @cached_property
    def _mention_rows(self) -> list[tuple[int, Row | InvalidRowError]]:
        text = self._read_member(self._mentions_file).removeprefix("\ufeff")
        return list(parse_mentions(text, self.mentions_path))

    def read_split(self, split: str, diagnostics: Diagnostics) -> NumberedRows:
        spans_by_id: dict[str, list[Row]] = defaultdict(list)
        tweet_ids = {file.stem for files in self.text_files.values() for file in files}
        for line, row in self._mention_rows:
            if isinstance(row, InvalidRowError):
                yield line, InvalidRowError(row.problem, self.mentions_path, line)
            elif row["id"] in tweet_ids:
                spans_by_id[row["id"]] += row["entities"]
            elif split == "train":  # count once, not once per split
                diagnostics[Diagnostic.MENTION_WITHOUT_TWEET] += 1
        for file in self.text_files[split]:
            row = {"id": file.stem, "text": self._read_member(file)}
            if split != UNLABELLED_SPLIT:
                row["entities"] = list(_align_spans(spans_by_id[file.stem], row["text"], diagnostics))
            yield 0, row


def _align_spans(spans: list[Row], text: str, diagnostics: Diagnostics) -> Iterator[Row]:
    """The offsets of a few published rows do not cover their `extraction`. Move those to its nearest occurrence."""
    for span in spans:
        try:
            yield {**align_spans(parse_spans([span], ""), text, "", diagnostics)[0].to_dict(), "text": None}
        except InvalidRowError:
            mention, labelled_starts = (span["text"] or "").strip(), {other["start"] for other in spans}
            starts = [match.start() for match in re.finditer(re.escape(mention), text) if mention]
            if starts := [start for start in starts if start not in labelled_starts]:
                start = min(starts, key=lambda start: abs(start - span["start"]))
                diagnostics[Diagnostic.MENTION_REALIGNED] += 1
                yield {"start": start, "end": start + len(mention), "label": span["label"]}
            else:
                diagnostics[Diagnostic.MENTION_NOT_IN_TEXT] += 1


def write_archive(directory: Path, records: Iterable[Record], context: WriteContext) -> None:
    (text_directory := directory / "tweets").mkdir(parents=True)

    def write_text(record: Record) -> Record:
        context.diagnostics[Diagnostic.UNLABELLED_AS_EMPTY] += record.entities is None
        write_text_file(text_directory, record)
        return record

    # A tweet with no row in the table is not lost here, since it has a text file.
    write_submission(directory / _MENTIONS_FILE, map(write_text, records), WriteContext())
