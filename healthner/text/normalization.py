"""Normalization of terms and column names for comparison."""

import re
import unicodedata
from functools import lru_cache

# The X API escapes <, > and &, and HTML exports the others too. `&amp;` is last, so that nothing is decoded twice.
HTML_ESCAPES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#x27;": "'", "&nbsp;": " ", "&amp;": "&"}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f]")


@lru_cache(maxsize=1 << 17)
def fold_case_and_accents(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return decomposed if decomposed.isascii() else "".join(c for c in decomposed if not unicodedata.combining(c))


@lru_cache(maxsize=1 << 17)
def normalize_term(mention: str) -> str:
    """Return the same key for `Cáncer de mama`, `#CancerDeMama` and `cancer_de_mama`."""
    return "".join(filter(str.isalnum, fold_case_and_accents(mention)))


def normalize_column_name(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))


def mask_html_escapes(text: str) -> str:
    """Decode each escape, and pad it to its original length with zero-width spaces, which preserves offsets."""
    for escape, character in HTML_ESCAPES.items() if "&" in text else ():
        text = text.replace(escape, character.rjust(len(escape), "\u200b"))
    return text


def replace_control_characters(text: str) -> str:
    """Replace line breaks, and the characters that a terminal would execute, with spaces."""
    return _CONTROL_CHARACTER.sub(" ", text)


def has_surrogates(text: str) -> bool:
    """Surrogates come from undecodable bytes, or from an emoji that was truncated in UTF-16."""
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        return True
    return False


def replace_surrogates(text: str, replacement: str = " ") -> str:
    """Replace each surrogate with one character, which preserves offsets."""
    if not has_surrogates(text):
        return text
    return "".join(replacement if "\ud800" <= character <= "\udfff" else character for character in text)
