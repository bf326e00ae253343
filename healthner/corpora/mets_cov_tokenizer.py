"""The METS-CoV authors' tokenization, with each token's offsets in the original text."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_LINK = re.compile(r"http\S+")
_MARKUP = re.compile(r"<[^>]+>|&(?:[a-z0-9]+|#[0-9]{1,6}|#x[0-9a-f]{1,6});")
# The authors split after `'s` wherever it occurs, so `'stay` gives three tokens.
_APOSTROPHE_S = re.compile("'s")
_PUNCTUATION = re.compile(r"""[.!?,()'"“”‘/:…;~=*（\-—]|’s""")
_EMOJI_NAME = re.compile(r":[A-Za-z0-9_-]+:")

# A character of the normalized text, with the start and end of its source in the original text.
_Character = tuple[str, int, int]
_SPACE = (" ", 0, 0)


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokenize_text(text: str) -> list[Token]:
    characters = [(character, index, index + 1) for index, character in enumerate(text)]
    for pattern in (_LINK, _MARKUP):
        characters = _replace_matches(characters, pattern, lambda _: [_SPACE])
    for pattern in (_APOSTROPHE_S, _PUNCTUATION):
        characters = _replace_matches(characters, pattern, _pad_with_spaces)
    if not text.isascii():
        characters = _replace_matches(_expand_emoji(characters), _EMOJI_NAME, _pad_with_spaces)
    return [
        Token(match[0], characters[match.start()][1], characters[match.end() - 1][2])
        for match in re.finditer(r"\S+", _join_characters(characters))
    ]


def _expand_emoji(characters: list[_Character]) -> list[_Character]:
    """Replace each emoji with its name. As in `emoji.demojize`, this also drops isolated variation selectors."""
    import emoji

    def expand_match(matched: list[_Character]) -> list[_Character]:
        return [(character, matched[0][1], matched[-1][2]) for character in emoji.demojize(_join_characters(matched))]

    ranges = [(match["match_start"], match["match_end"]) for match in emoji.emoji_list(_join_characters(characters))]
    return [item for item in _replace_ranges(characters, ranges, expand_match) if item[0] not in "\ufe0e\ufe0f"]


def _join_characters(characters: list[_Character]) -> str:
    return "".join(item[0] for item in characters)


def _pad_with_spaces(characters: list[_Character]) -> list[_Character]:
    return [_SPACE, *characters, _SPACE]


_Replacement = Callable[[list[_Character]], list[_Character]]


def _replace_matches(characters: list[_Character], pattern: re.Pattern[str], replace: _Replacement) -> list[_Character]:
    ranges = (match.span() for match in pattern.finditer(_join_characters(characters)))
    return _replace_ranges(characters, ranges, replace)


def _replace_ranges(
    characters: list[_Character], ranges: Iterable[tuple[int, int]], replace: _Replacement
) -> list[_Character]:
    result, consumed = [], 0
    for start, end in ranges:
        result += characters[consumed:start] + replace(characters[start:end])
        consumed = end
    return result + characters[consumed:]
