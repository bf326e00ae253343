"""An input that is opened once and read once, so that a pipe gives the same rows as a regular file."""

import io
import lzma
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO

from healthner.errors import InvalidDataError, InvalidRowError, SourceNotFoundError, get_first_line
from healthner.formats.compression import is_compressed, open_binary
from healthner.text.normalization import has_surrogates

STDIN = Path("-")
MAX_LINE_LENGTH = 1 << 30
_HEAD_LINE_COUNT, _HEAD_CHARACTER_COUNT = 1000, 1 << 20
_BLOCK_CHARACTER_COUNT = 1 << 14


def get_display_name(path: Path) -> object:
    return "standard input" if path == STDIN else path


def describe_decoding_error(encoding: str | None) -> str:
    return (
        f"this is not {encoding or 'UTF-8'} text: pass the file's encoding as --encoding.\n"
        "Excel's CSV on Windows is usually cp1252, and its Unicode text is utf-16."
    )


class InputFile:
    """Use `head` and one of the line iterators, or else `open_seekable`."""

    def __init__(self, path: Path, stream: IO[bytes], encoding: str | None) -> None:
        self.path, self.name, self.encoding = path, get_display_name(path), encoding
        self._stream = stream

    @cached_property
    def _text_stream(self) -> IO[str]:
        # Newlines are not translated, since offsets count them. Invalid bytes become surrogates.
        return io.TextIOWrapper(self._stream, self.encoding or "utf-8", "surrogateescape", newline="")

    @cached_property
    def head(self) -> list[str]:
        """The first lines, for format detection."""
        lines: list[str] = []
        character_count = 0
        while len(lines) < _HEAD_LINE_COUNT and character_count < _HEAD_CHARACTER_COUNT:
            if not (line := self._text_stream.readline(MAX_LINE_LENGTH)):
                break
            if len(line) == MAX_LINE_LENGTH:
                raise InvalidDataError(f"{self.name} has a line of over 1 GB.\nSave it with one tweet per line.")
            character_count += len(line)
            lines.append(line if lines else line.removeprefix("\ufeff"))
        # UTF-16 that is decoded as another encoding has a NUL in every other position.
        if sum(line.count("\0") for line in lines) > character_count / 4:
            raise InvalidRowError(describe_decoding_error(self.encoding), self.name, 1)
        return lines

    def iter_unchecked_lines(self) -> Iterator[str]:
        return chain(self.head, self._text_stream)

    def iter_unchecked_blocks(self) -> Iterator[list[str]]:
        """Yield the lines in lists that fit the processor's cache."""
        return chain([self.head], iter(partial(self._text_stream.readlines, _BLOCK_CHARACTER_COUNT), []))

    def iter_lines(self) -> Iterator[str]:
        """An invalid byte is an error for the file: skipping its row would drop every tweet that has an accent."""
        for line_number, line in enumerate(self.iter_unchecked_lines(), 1):
            if not line.isascii() and has_surrogates(line):
                raise InvalidRowError(describe_decoding_error(self.encoding), self.name, line_number)
            yield line

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """A pipe or a compressed file is copied into a temporary file."""
        if self._stream.seekable() and not is_compressed(self.path):
            yield self._stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self._stream, copy)
            copy.seek(0)
            yield copy


@contextmanager
def open_input(path: Path, encoding: str | None = None) -> Iterator[InputFile]:
    """Decompression and decoding errors in the block become InvalidDataError."""
    name = get_display_name(path)
    if path == STDIN and sys.stdin is None:
        raise SourceNotFoundError("Standard input is closed.\nPipe the tweets in, or pass a file.")
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else open_binary(path) as stream:
            yield InputFile(path, stream, encoding)
    except UnicodeError:
        raise InvalidRowError(describe_decoding_error(encoding), name) from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # from the file system, not from a decompressor
            raise
        raise make_corruption_error(name, error) from None


def make_corruption_error(name: object, error: Exception) -> InvalidDataError:
    return InvalidDataError(f"{name} is corrupt or truncated ({get_first_line(error)}).\nCopy or export it again.")


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_input(path, encoding) as file:
        return "".join(file.iter_lines())
