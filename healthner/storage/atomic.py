"""Atomic writes: an output is either complete or absent."""

import errno
import glob
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from healthner.errors import InvalidDataError, OutputExistsError
from healthner.storage.locations import is_contained_path


def is_non_empty_directory(path: Path) -> bool:
    return path.is_dir() and any(path.iterdir())


def list_relative_paths(directory: Path) -> list[str]:
    return sorted(file.relative_to(directory).as_posix() for file in directory.rglob("*") if file.is_file())


def copy_files(relative_paths: Iterable[str], source: Path, target: Path) -> None:
    """`target` must be a temporary directory, since the copies are not atomic."""
    for path in filter(is_contained_path, relative_paths):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / path, target / path)


def check_overwrite(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file() and not path.is_dir():
        raise OutputExistsError(f"{path} is a device or a pipe, which cannot be written atomically.\nName a file.")
    if not overwrite and path.exists() and (not path.is_dir() or is_non_empty_directory(path)):
        raise OutputExistsError(f"{path} already exists.\nChoose another name, or pass --overwrite to replace it.")


@contextmanager
def write_atomically(path: Path, remove_abandoned: bool = True) -> Iterator[Path]:
    """Yield a temporary path for a file or a directory, and move it to `path` if the block succeeds.

    What `path` replaces keeps its mode, and a symbolic link keeps its target. `remove_abandoned` lists the parent
    directory, to remove the temporary files that killed processes left for `path`.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if remove_abandoned:
        _remove_abandoned_files(target)
    # Private, since the file's final mode is applied only once it is complete.
    temporary_directory = target.with_name(f".{os.getpid()}.partial.{target.name}")
    remove_path(temporary_directory)
    temporary_directory.mkdir(0o700)
    temporary_path = temporary_directory / (path.name if path.name not in ("", "..") else target.name)
    try:
        yield temporary_path
        copy_mode(target, temporary_path)
        if temporary_path.is_dir() and target.exists():
            target.rename(temporary_path.with_name(f"old.{temporary_path.name}"))
        temporary_path.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # a failed write has no file name
            error.filename = error.filename or str(path)
        raise
    finally:
        remove_path(temporary_directory)


def copy_mode(replaced_path: Path, new_path: Path) -> None:
    if replaced_path.exists() and replaced_path.is_dir() == new_path.is_dir():
        shutil.copymode(replaced_path, new_path)


def _remove_abandoned_files(path: Path) -> None:
    for candidate in path.parent.glob(f".[0-9]*.partial.{glob.escape(path.name)}"):
        if (process_id := candidate.name.split(".")[1]).isdecimal() and not _is_running(int(process_id)):
            remove_path(candidate)


def _is_running(process_id: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def remove_path(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InvalidDataError(f"{path} is not valid JSON ({error}).\nCorrect it, or restore it.") from None
