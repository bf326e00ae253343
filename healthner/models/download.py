"""Download of a model from the Hub: only the files that loading reads, and all from one commit."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path

from healthner.errors import ModelNotFoundError, get_first_line
from healthner.models.external.source import CONFIG_FILE, TOKENIZER_FILES, WEIGHTS_FILES, read_tags
from healthner.storage.atomic import read_json
from healthner.storage.export_manifest import list_export_paths
from healthner.storage.hub_access import get_download_arguments, split_revision
from healthner.storage.locations import is_contained_path
from healthner.storage.manifest import MANIFEST_FILE
from healthner.storage.model_manifest import ModelManifest

_COMMIT_HASH = re.compile("[0-9a-f]{40}")
_CONCURRENT_DOWNLOADS = 8


def download_model(name: str) -> Path:
    """`name` is a Hub id, with an optional @REVISION. Return the snapshot directory in the Hub cache."""
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return _download_snapshot(name)
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise ModelNotFoundError(
            f"{name} is neither a local directory nor an accessible Hub model ({get_first_line(error)}).\n"
            "Check the path, the name and the revision; for a private model, run `hf auth login`."
        ) from None


def _download_snapshot(name: str) -> Path:
    repo_id, revision = split_revision(name)
    first_path = _download_file(repo_id, revision, MANIFEST_FILE) or _download_file(repo_id, revision, CONFIG_FILE)
    if not first_path:
        raise FileNotFoundError(f"neither its {MANIFEST_FILE} nor its {CONFIG_FILE} was found")
    directory = first_path.parent
    download = partial(_download_file, repo_id, directory.name)
    if manifest := ModelManifest.read(directory):
        names = manifest.files
        with suppress(OSError):  # an export can also be created locally
            list(map(download, filter(is_contained_path, list_export_paths(names))))
    else:
        read_tags(directory, name)  # rejects an unusable model before its weights are downloaded
        names = list(TOKENIZER_FILES)
        if (weights_path := next(filter(None, map(download, WEIGHTS_FILES)), None)) and weights_path.suffix == ".json":
            names += set(read_json(weights_path)["weight_map"].values())
    with ThreadPoolExecutor(_CONCURRENT_DOWNLOADS) as pool:
        # Each thread needs this context's download arguments.
        futures = [pool.submit(copy_context().run, download, path) for path in filter(is_contained_path, names)]
    for future in futures:
        future.result()
    return directory


def _download_file(repo_id: str, revision: str | None, path: str) -> Path | None:
    """Return None if the repository has no such file. The Hub cache records that too, so a model loads offline."""
    from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, is_offline_mode, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    arguments = get_download_arguments()
    is_known_missing = try_to_load_from_cache(repo_id, path, arguments.get("cache_dir"), revision) is _CACHED_NO_EXIST
    if is_known_missing and _COMMIT_HASH.fullmatch(revision or ""):
        return None
    try:
        return Path(hf_hub_download(repo_id, path, revision=revision, **arguments))
    except EntryNotFoundError as error:
        # A mirror answers 404 without the Hub's error code, which the client reports as a connection failure.
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        if isinstance(error, LocalEntryNotFoundError) and not (is_known_missing or status == 404 or is_offline_mode()):
            raise
        return None
