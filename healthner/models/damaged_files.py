"""Identification of the file that made loading a model fail. The libraries' own errors rarely name it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from healthner.errors import FormatVersionError, ModelError, get_first_line

_LFS_POINTER_PREFIX = b"version https://git-lfs"


@contextmanager
def diagnose_damaged_files(files: Iterable[Path]) -> Iterator[None]:
    """If the block fails and one of `files` is damaged, raise a ModelError for that file instead."""
    try:
        yield
    except FormatVersionError:
        raise
    except Exception:
        for file in files:
            _check_file(file)
        raise


def _check_file(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER_PREFIX)) == _LFS_POINTER_PREFIX:
            message = f"{path} is a Git LFS pointer, not the file itself.\nRun `git lfs pull` in that repository."
            raise ModelError(message) from None
    try:
        if path.suffix == ".safetensors":
            from safetensors import safe_open

            safe_open(path, "numpy")
        elif path.name == "tokenizer.json":
            from tokenizers import Tokenizer

            Tokenizer.from_file(str(path))
        elif path.suffix == ".json" and orjson.loads(path.read_bytes()) == {}:
            raise ValueError("it is an empty object")
    except Exception as error:  # tokenizers raises the base class
        message = f"{path} is corrupt or truncated ({get_first_line(error)}).\nCopy or download the model again."
        raise ModelError(message) from None
