"""A trained model as the member of an ensemble."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from healthner.models.base import Runtime
from healthner.models.damaged_files import diagnose_damaged_files
from healthner.models.loading import SavedModel
from healthner.models.postprocessing import PostProcessor
from healthner.records import Span

MEMBERS_DIRECTORY = "members"
# The tensors whose rows are looked up, and not multiplied.
_LOOKUP_TABLE = re.compile(r"(embeddings?|\.table)\.weight\Z")


class Member:
    def __init__(self, model: SavedModel, runtime: Runtime) -> None:
        self._post_processor = PostProcessor.load(model.directory, model.manifest)
        self._predictor = model.load_predictor(runtime)
        self.runtime = self._predictor.runtime

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        return list(map(self._post_processor.correct_candidates, texts, self._predictor.find_candidates(texts)))


def estimate_cost(model: SavedModel) -> int:
    """Return the multiplications per token, which is 0 for a CRF. Unlike a timing, it is the same on every machine."""
    from safetensors import safe_open

    cost = 0
    for file in model.list_files():
        if file.suffix == ".safetensors":
            with diagnose_damaged_files([file]):
                tensors = safe_open(file, "numpy")
            names = (name for name in tensors.keys() if not _LOOKUP_TABLE.search(name))  # noqa: SIM118
            cost += sum(math.prod(tensors.get_slice(name).get_shape()) for name in names)
    return cost


def assign_member_names(specs: Iterable[str]) -> list[str]:
    """Return a distinct directory name for each model or recipe."""
    names: list[str] = []
    for spec in specs:
        name = re.sub(r"\W+", "-", PurePath(spec).name.replace(".yaml", ""), flags=re.ASCII).strip("-").lower()
        name = name or "member"
        while name in names:
            name += f"-{len(names) + 1}"
        names.append(name)
    return names
