"""Cached downloads of corpus files."""

import hashlib
import json
import logging
import shutil
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any

from healthner.errors import SourceNotFoundError
from healthner.storage.atomic import write_atomically
from healthner.storage.cache import get_cache_directory
from healthner.storage.fingerprints import compute_digest

logger = logging.getLogger(__name__)


def get_cached_path(url: str) -> Path:
    base_url, _, file_name = url.rpartition("/")
    return get_cache_directory() / "corpora" / compute_digest(base_url) / (file_name.partition("?")[0] or "download")


def download_file(url: str, manual_download_hint: str, checksum: str | None = None) -> Path:
    """Return the cached copy of `url`, after downloading it if it is missing or damaged.

    `checksum` has the form ALGORITHM:HEX. If the download fails, the error ends with `manual_download_hint`.
    """
    path = get_cached_path(url)
    if path.exists() and not _find_damage(path, checksum):
        return path
    logger.info("Downloading %s", url)
    with write_atomically(path) as temporary_path, _open_url(url, manual_download_hint) as response:
        with temporary_path.open("wb") as file:
            shutil.copyfileobj(response, file)
        if response.length:
            raise OSError("the response is truncated")
        if damage := _find_damage(temporary_path, checksum):
            raise OSError(damage)
    return path


def fetch_zenodo_checksum(url: str, manual_download_hint: str) -> str:
    """Return the checksum that Zenodo publishes for `url`, which has the form HOST/records/ID/files/NAME."""
    record_url, _, file_name = url.partition("/files/")
    with _open_url(record_url.replace("/records/", "/api/records/"), manual_download_hint) as response:
        try:
            return str({file["key"]: file for file in json.load(response)["files"]}[file_name]["checksum"])
        except (KeyError, TypeError, ValueError):
            raise OSError(f"the record lists no checksum for {file_name}") from None


@contextmanager
def _open_url(url: str, manual_download_hint: str) -> Iterator[Any]:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            if response.headers.get_content_type() == "text/html":
                raise OSError("the response is an HTML page")
            yield response
    except (OSError, HTTPException) as error:
        raise SourceNotFoundError(f"{url} cannot be downloaded ({error}).\n{manual_download_hint}") from None


def _find_damage(path: Path, checksum: str | None) -> str | None:
    if checksum:
        algorithm, _, expected = checksum.partition(":")
        with path.open("rb") as file:
            if (actual := hashlib.file_digest(file, algorithm).hexdigest()) != expected:
                return f"its {algorithm} checksum is {actual}, not {expected}"
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                if member := archive.testzip():
                    return f"its member {member} fails its checksum"
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            return f"it is not a complete zip file: {error}"
    return None
