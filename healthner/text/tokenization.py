"""Word tokenizers. A token is a pair of character offsets."""

import re
from functools import cache
from typing import Any

from healthner.records import PRETOKENIZED, Record

_NON_WHITESPACE = re.compile(r"\S+")
_NON_SPACE = re.compile(r"[^ ]+")
_WORD = (
    r"https?://\S+"
    r"|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}][\p{Ll}\p{Lo}\p{Lm}\p{Mn}\p{Mc}]*"  # asma, Asma
    r"|(?:\p{Lu}\p{M}*)+?(?=\p{Lu}\p{Ll}{2})"  # the VPH of VPHEsta
    r"|(?:\p{Lu}\p{M}*)+(?:\p{Ll}\p{M}*)*"  # VPH, SSRIs
    r"|\p{N}+"
    r"|[^\s\p{Cf}\p{M}]"
)
_SEPARATOR = r"[\s\p{Cf}\p{M}]*+"
_SEPARATOR_AND_WORD = rf"\G{_SEPARATOR}(?:{_WORD})"


@cache
def _compile_pattern(pattern: str) -> Any:
    """Import `regex` on first use: it would be a tenth of the start-up time of commands that split no words."""
    import regex

    return regex.compile(pattern)


def split_on_whitespace(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _NON_WHITESPACE.finditer(text)]


def split_words(text: str) -> list[tuple[int, int]]:
    """Split at whitespace, punctuation, digits and camelCase, so that the parts of a hashtag are words."""
    return [match.span() for match in _compile_pattern(_WORD).finditer(text)]


def split_words_with_separators(text: str) -> list[str]:
    """Return the words of `split_words`, each prefixed with its preceding separator. The first gets an extra space."""
    return _compile_pattern(_SEPARATOR_AND_WORD).findall(f" {text}")


def split_graphemes(text: str) -> list[str]:
    return _compile_pattern(r"\X").findall(text)


def strip_separator(token: str) -> str:
    return _compile_pattern(_SEPARATOR).sub("", token, count=1)


def tokenize_record(record: Record) -> list[tuple[int, int]]:
    """Return the original tokens of a pretokenized record, and those of `split_words` for any other."""
    if record.meta.get(PRETOKENIZED):
        return [match.span() for match in _NON_SPACE.finditer(record.text_or_empty)]
    return split_words(record.text_or_empty)
