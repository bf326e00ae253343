"""The units in which other tools count offsets, and the evidence that a file counts in one of them."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from itertools import accumulate

from healthner.diagnostics import Diagnostic
from healthner.text.tokenization import split_graphemes


class OffsetUnit(Enum):
    """The value counts the spans that were converted from the unit."""

    CODE_POINT = None
    UTF16 = Diagnostic.UTF16_OFFSETS
    GRAPHEME = Diagnostic.GRAPHEME_OFFSETS
    # Code points, without carriage returns.
    CRLF = Diagnostic.CRLF_OFFSETS


def has_astral_characters(text: str) -> bool:
    """Return whether UTF-16 offsets into `text` can differ from code points."""
    return not text.isascii() and len(text.encode("utf-16-le", "surrogatepass")) != 2 * len(text)


class OffsetMap:
    """Converts the offsets of one text. Each unit's table is built once, on first use."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def utf16_offsets(self) -> list[int]:
        """The UTF-16 offset of each code point, and of the end."""
        return list(accumulate((1 + (character > "\uffff") for character in self.text), initial=0))

    @cached_property
    def _crlf_offsets(self) -> list[int]:
        return list(accumulate((character != "\r" for character in self.text), initial=0))

    @cached_property
    def _grapheme_starts(self) -> list[int]:
        return list(accumulate(map(len, split_graphemes(self.text)), initial=0))

    def convert_range(self, start: int, end: int, unit: OffsetUnit) -> tuple[int, int] | None:
        """Return code points, or None if an offset is beyond the text or inside a character."""
        if unit is OffsetUnit.CODE_POINT:
            return (start, end) if end <= len(self.text) else None
        if unit is OffsetUnit.GRAPHEME:
            starts = self._grapheme_starts
            return (starts[start], starts[end]) if end < len(starts) else None
        offsets = self.utf16_offsets if unit is OffsetUnit.UTF16 else self._crlf_offsets
        first, last = bisect_left(offsets, start), bisect_left(offsets, end)
        return (first, last) if last < len(offsets) and (offsets[first], offsets[last]) == (start, end) else None

    def fits_word_boundaries(self, ranges: Sequence[tuple[int, int]], unit: OffsetUnit) -> bool:
        """Return whether each range, counted in `unit`, covers complete words. One trailing space is allowed."""
        for stated_range in ranges:
            if not (converted := self.convert_range(*stated_range, unit)):
                return False
            start, end = converted
            mention = self.text[start:end].removesuffix(" ")
            if not any(map(str.isalnum, mention)) or mention != mention.strip():
                return False
            if self._is_inside_word(start) or self._is_inside_word(start + len(mention)):
                return False
        return True

    def _is_inside_word(self, offset: int) -> bool:
        """The parts of a camelCase hashtag are words, and so are its digits."""
        left, right = self.text[offset - 1 : offset], self.text[offset : offset + 1]
        return (left + right).isalpha() and len(left + right) == 2 and not (left.islower() and right.isupper())
