"""How Hub repositories are downloaded: the revision in a name, and the cache and token of the current run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from healthner.errors import InvalidOptionError
from healthner.storage.locations import is_hub_id

_download_arguments: ContextVar[dict[str, Any]] = ContextVar("download_arguments")


def split_revision(name: str) -> tuple[str, str | None]:
    """Split ID@REVISION. A path has no revision, whatever its characters."""
    repo_id, _, revision = name.partition("@")
    return (repo_id, revision) if revision and not Path(name).exists() else (name, None)


def is_unpinned_hub_id(name: object) -> bool:
    return isinstance(name, str | Path) and is_hub_id(name) and "@" not in str(name)


def pin_revision(name: str | Path, revision: str | None) -> str:
    return str(pin_one_revision([name], revision)[0])


def pin_model_revision(name: str | Path | None, revision: str) -> str | Path | None:
    """Apply --model_revision. An encoder's id may have no owner. `main` is the default, so any model accepts it."""
    if revision == "main":
        return name
    if not name or Path(name).exists() or "@" in str(name):
        message = "--model_revision needs a Hub id with no @REVISION as --model_name_or_path.\nRemove it."
        raise InvalidOptionError(message, "model_revision")
    return f"{name}@{revision}"


def pin_one_revision(names: Sequence[Any], revision: str | None) -> list[Any]:
    """Append `revision` to the one Hub id among `names` that has none."""
    if not revision:
        return list(names)
    if not (repo_ids := list(filter(is_unpinned_hub_id, names))):
        raise InvalidOptionError("--revision needs a Hub id that has no @REVISION.\nRemove it.", "revision")
    if repo_ids[1:]:
        message = f"--revision could apply to any of {', '.join(map(str, repo_ids))}."
        raise InvalidOptionError(f"{message}\nWrite each as OWNER/NAME@REVISION instead.", "revision")
    return [f"{name}@{revision}" if name is repo_ids[0] else name for name in names]


@contextmanager
def configure_downloads(cache_directory: Path | None, token: str | None) -> Iterator[None]:
    """Within the block, every model and dataset is downloaded with these. None selects the Hub client's default."""
    previous = _download_arguments.set({"cache_dir": cache_directory and str(cache_directory), "token": token})
    try:
        yield
    finally:
        _download_arguments.reset(previous)


def get_download_arguments() -> dict[str, Any]:
    """Return keyword arguments that `from_pretrained`, `load_dataset` and `hf_hub_download` all accept."""
    return _download_arguments.get({})
