"""Whether a name refers to a local path, a Hub repository or a URL, and where packaged assets are."""

import re
from pathlib import Path

_HUB_ID = re.compile(r"[\w-][\w.-]*/[\w.-]+(@\S+)?")


def is_hub_id(name: str | Path) -> bool:
    """Return whether `name` has the form OWNER/NAME or OWNER/NAME@REVISION, and is not an existing path."""
    return bool(_HUB_ID.fullmatch(str(name))) and not Path(name).exists()


def is_contained_path(name: str) -> bool:
    """Return whether a path from a manifest stays inside the manifest's directory."""
    return bool(Path(name).parts) and not Path(name).is_absolute() and ".." not in Path(name).parts


def is_url(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def get_package_directory() -> Path:
    return Path(__file__).parents[1]


def get_asset_directory(name: str) -> Path:
    """Locate `recipes` or `model_card`: inside the package in a wheel, and next to it in a checkout."""
    package_directory = get_package_directory()
    is_wheel = (package_directory / "assets").is_dir()
    return (package_directory / "assets" if is_wheel else package_directory.parent) / name
