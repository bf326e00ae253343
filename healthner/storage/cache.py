"""The cache directory for downloads, exports and teacher outputs."""

import os
from pathlib import Path


def get_cache_directory() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")) / "healthner"
    return Path(os.environ.get("HEALTHNER_CACHE", default)).expanduser()
