"""Checks that an output destroys no input, and that no other process is writing it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from healthner.errors import OutputExistsError, OutputLockedError

# The name of the lock inside an output directory.
LOCK_FILE = ".healthner.lock"
# A path, or an open stream such as standard input or output.
FileReference = Path | IO[bytes]


def _get_file_identity(file: FileReference) -> tuple[int, int] | None:
    """Return the device and inode of a regular file, which all its links share."""
    with suppress(OSError, ValueError, AttributeError):  # it does not exist, or is a stream in memory
        target = file if isinstance(file, Path) else file.fileno()
        if os.path.isfile(target):  # noqa: PTH113
            status = os.stat(target)  # noqa: PTH116
            return status.st_dev, status.st_ino
    return None


def check_not_input(output: FileReference, inputs: Iterable[FileReference]) -> None:
    if (identity := _get_file_identity(output)) and identity in map(_get_file_identity, inputs):
        name = output if isinstance(output, Path) else "The output"
        raise OutputExistsError(f"{name} is also an input, which is never replaced.\nChoose another output.")


def make_foreign_file_error(path: Path) -> OutputExistsError:
    return OutputExistsError(
        f"{path} would be replaced, and healthner did not write it.\nMove it, or choose another --output_dir."
    )


@contextmanager
def lock_output(lock_path: Path, output: Path) -> Iterator[None]:
    """Hold `lock_path` while writing `output`. The operating system releases it if the process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        message = f"Another healthner process is writing {output}.\nWait for it to finish, or choose another output."
        raise OutputLockedError(message) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file
            lock_path.unlink()
        lock.release()
