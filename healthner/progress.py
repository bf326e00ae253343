"""Progress bars. They follow the `healthner` logger, so they are hidden unless its level is INFO or lower."""

import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def is_progress_enabled() -> bool:
    return logging.getLogger("healthner").isEnabledFor(logging.INFO)


def create_progress_bar(disable: bool = False, **tqdm_options: Any) -> "tqdm":
    from tqdm import tqdm

    return tqdm(disable=disable or not is_progress_enabled(), **tqdm_options)
