"""The tokens in which triggers are matched: folded words and punctuation, with one token for each mention."""

import re
import sys
import unicodedata
from collections.abc import Iterable
from itertools import chain

from healthner.text.normalization import mask_html_escapes

# Private-use characters that stand for a mention of a condition, and of anything else.
CONDITION_TOKEN, MENTION_TOKEN = "\ue000", "\ue001"
_LINK_OR_HANDLE = re.compile(r"https?://.*|@\w+")
# Accents, apostrophes, and the variation selector of emoji.
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f'’‘`\ufe0f]+")
# A word, a decimal number, the clinical -ve, a dash, or one other character. Quotes, hyphens and # separate tokens.
_TOKEN = re.compile(r"""\d+[.,]\d+|[^\W_]+|(?<!\w)-ve\b|^-$|[^\s"“”«»*#_-]""")
# A longer word is usually a link, which does not repeat.
_MAX_CACHED_WORDS, _MAX_CACHED_LENGTH = 200_000, 22


class _WordCache(dict[str, list[str]]):
    """The tokens of each word, which has no whitespace. Most words repeat."""

    def __missing__(self, word: str) -> list[str]:
        if len(self) > _MAX_CACHED_WORDS:
            self.clear()
        text = _LINK_OR_HANDLE.sub(" @ ", mask_html_escapes(word).replace("\u200b", "").replace("´", ""))
        tokens = _TOKEN.findall(_IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", text).lower()))
        if len(word) <= _MAX_CACHED_LENGTH:
            self[word] = list(map(sys.intern, tokens))
        return tokens


_split_word = _WordCache().__getitem__


def split_tokens(text: str) -> list[str]:
    """A line break becomes a full stop."""
    return list(chain.from_iterable(map(_split_word, text.replace("\n", " . ").split())))


def split_tokens_with_mentions(text: str, mentions: Iterable[tuple[int, int, str]]) -> list[str]:
    """Each of `mentions` is a start, an end and its token, sorted by start. They may overlap."""
    text = text.replace(CONDITION_TOKEN, " ").replace(MENTION_TOKEN, " ")
    parts, offset = list[str](), 0
    for start, end, token in mentions:
        # The hyphen of "cancer-free" must not become a dash.
        gap = text[offset:start].strip("-")
        # A hashtag that follows a mention is a topic, and no part of its phrase.
        parts += ("." if offset and gap.lstrip(" ") == "#" else gap, token)
        offset = max(offset, end)
    return split_tokens(" ".join([*parts, text[offset:].lstrip("-")]))
