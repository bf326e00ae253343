"""Loading of a file that Flair saved, without Flair, through an unpickler with an allow-list of globals."""

import codecs
import pickle
import zipfile
from collections import OrderedDict, defaultdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch


class _Dictionary:
    """A substitute for flair.data.Dictionary."""


_ALLOWED_GLOBALS = {
    "flair.data.Dictionary": _Dictionary,
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": defaultdict,
    "builtins.int": int,
    "_codecs.encode": codecs.encode,
    "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
}


class _RestrictedUnpickler(pickle.Unpickler):
    """Flair writes pickle protocol 4, which torch's `weights_only` unpickler does not support."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED_GLOBALS:
            raise pickle.UnpicklingError(f"it references {module}.{name}")
        return _ALLOWED_GLOBALS[f"{module}.{name}"]


def read_flair_file(path: Path) -> Any:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            # torch.load would run such an archive as TorchScript.
            if any(name.lower().endswith("constants.pkl") for name in archive.namelist()):
                raise pickle.UnpicklingError("it is a TorchScript program")
    pickle_module = SimpleNamespace(
        __name__="pickle", Unpickler=_RestrictedUnpickler, load=lambda file, **_: _RestrictedUnpickler(file).load()
    )
    return torch.load(path, map_location="cpu", pickle_module=pickle_module, weights_only=False)
