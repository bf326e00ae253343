"""The files of a Gradio Space, which runs any model from the Hub on a server."""

import shutil
from importlib.metadata import requires
from pathlib import Path

from healthner.errors import InvalidOptionError
from healthner.storage.locations import get_package_directory, is_hub_id


def write_gradio_files(model: str, directory: Path) -> None:
    if not is_hub_id(model):
        message = f"A Gradio Space loads its model from the Hub.\nRun `healthner push {model} ID`, and pass that id."
        raise InvalidOptionError(message, "model")
    # The package is not on PyPI, so the Space includes a copy.
    shutil.copytree(get_package_directory(), directory / "healthner", ignore=shutil.ignore_patterns("__pycache__"))
    requirements = [line for line in requires("healthner") or () if "extra" not in line]
    (directory / "requirements.txt").write_text("\n".join(requirements) + "\n")
    (directory / "app.py").write_text(f"from healthner.hub.demo import serve_demo\n\nserve_demo({model!r})\n")
