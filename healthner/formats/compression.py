"""Opening of files, which may be compressed."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

# `zstd --long=31`, which Reddit's dumps use. The library's default limit is 128 MiB.
_MAX_ZSTANDARD_WINDOW = 1 << 31
# Small, since a block is decompressed completely, at a ratio of up to 32,768.
_ZSTANDARD_BLOCK_SIZE = 4096
_BUFFER_SIZE = 1 << 18


class _ZstandardReader(io.RawIOBase):
    """Raises EOFError inside a frame, as gzip does. The stream reader of `zstandard` reports a normal end there."""

    def __init__(self, path: Path) -> None:
        import zstandard

        self._decompressor = zstandard.ZstdDecompressor(max_window_size=_MAX_ZSTANDARD_WINDOW)
        self._error_class = zstandard.ZstdError
        self._frame: Any = None
        self._input, self._output = b"", io.BytesIO()
        self._file = path.open("rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (byte_count := self._output.readinto(buffer)):
            if not (block := self._input or self._file.read(_ZSTANDARD_BLOCK_SIZE)):
                if self._frame:
                    raise EOFError("the file ends inside a Zstandard frame")
                break
            frame = self._frame or self._decompressor.decompressobj()
            try:
                self._output = io.BytesIO(frame.decompress(block))
            except self._error_class as error:
                raise OSError(str(error)) from None
            self._frame, self._input = (None, frame.unused_data) if frame.eof else (frame, b"")
        return byte_count

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def _open_zstandard(path: Path, mode: str) -> Any:
    import zstandard

    return io.BufferedReader(_ZstandardReader(path)) if "r" in mode else zstandard.open(path, mode)


_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def get_format_suffix(path: Path) -> str:
    """Return the lower-case suffix that precedes any compression suffix."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def open_binary(path: Path, mode: str = "rb") -> IO[bytes]:
    stream: IO[bytes] = _OPENERS.get(path.suffix.lower(), partial(open, buffering=_BUFFER_SIZE))(path, mode)
    return stream


def open_text_writer(path: Path) -> IO[str]:
    return io.TextIOWrapper(open_binary(path, "wb"), encoding="utf-8", newline="")
