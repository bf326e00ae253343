"""The key under which the spellings of one term are counted."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

from healthner.text.normalization import fold_case_and_accents

# Without its tilde, each is another Spanish word. Any other ñ is folded, since hashtags often omit it: #migrana.
_TILDE_WORDS = """
    año caña caño campaña ceño coño cuña cuño doña leña maña moño ordeñar paño peña piña puño riña saña seña soñar
    sueño tiña uña
    """.split()  # noqa: SIM905
_TILDE_FORMS = frozenset(word + plural for word in _TILDE_WORDS for plural in ("", "s"))


@cache
def _compile_token_pattern() -> Any:
    import regex

    # A Latin word, a word of another script with its vowel signs, a number, a plus sign, or a minus sign after a word.
    return regex.compile(r"(\p{Latin}[\p{Latin}\p{M}]*)|\p{L}[\p{L}\p{M}]*|\p{N}+|\+|(?<=\w)[-−–](?![\w-]|\s\d)")


@lru_cache(maxsize=1 << 17)
def compute_term_key(mention: str) -> str:
    """Fold case, accents, spaces and punctuation, except where they distinguish terms: `HER2+`, `HER2-` and `año`."""
    parts = []
    for match in _compile_token_pattern().finditer(unicodedata.normalize("NFKC", mention).casefold()):
        is_folded = match[1] and match[1] not in _TILDE_FORMS
        parts.append(fold_case_and_accents(match[1]) if is_folded else "-" if match[0] in "−–" else match[0])
    return "".join(parts)
