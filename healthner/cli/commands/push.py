from pathlib import Path
from typing import Annotated, Any

from healthner.hub.repository import PushOptions, push_directory


def run_push(
    directory: Annotated[Path, "a trained model, a built dataset or a Space"],
    repo: Annotated[str, "the Hub id"],
    **options: Annotated[Any, PushOptions],
) -> None:
    """Push a trained model, a built dataset or a Space, or retry a push that failed."""
    push_directory(directory, repo, PushOptions(**options))
