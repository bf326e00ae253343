"""The tags of an external model, from the names in its `id2label`."""

import re
from collections.abc import Sequence

from healthner.errors import ModelError
from healthner.text.tag_schemes import add_default_label, is_tag

_OUTSIDE_NAMES = ("O", "0", "OUTSIDE")
# Classes for special tokens and for non-first subwords. They are part of no span.
_SPECIAL_NAME = re.compile(r"X|PAD|\[\w+\]|</?\w+>", re.IGNORECASE)
_SUFFIX_NOTATION = re.compile(r"(.+)-([BIES])")


def parse_tag_names(names: Sequence[str], model_name: str) -> list[str]:
    """Return `O`, or a prefix, a hyphen and a label, for each of `names`. A name without a prefix gets I."""
    if not any(name.upper() in _OUTSIDE_NAMES for name in names):
        raise ModelError(
            f"The labels of {model_name} include no O, so they do not define spans: {', '.join(names[:8])}.\n"
            "Choose a named entity recognition model, or write its tags into `id2label` in a copy of its config.json."
        )
    tags = list(map(_normalize_name, names))
    # In an IO model, a label such as E-mail only resembles a tag.
    has_prefixes = all(map(is_tag, tags)) or any(tag.startswith(("B-", "I-")) for tag in tags)
    return [
        tag if tag == "O" or (has_prefixes and is_tag(tag)) else f"I-{name}"
        for name, tag in zip(names, tags, strict=True)
    ]


def _normalize_name(name: str) -> str:
    if name.upper() in _OUTSIDE_NAMES or _SPECIAL_NAME.fullmatch(name):
        return "O"
    if is_tag(tag := add_default_label(name[:1].upper() + name[1:])):
        return f"{tag[0]}-{tag[2:]}"
    return f"{match[2]}-{match[1]}" if (match := _SUFFIX_NOTATION.fullmatch(name)) else name
