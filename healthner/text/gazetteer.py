"""Gazetteer matching, on complete words and inside hashtags."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import ahocorasick

from healthner.records import Mention, Span, remove_overlaps
from healthner.text.normalization import normalize_term
from healthner.text.tokenization import split_on_whitespace, split_words

# A shorter substring of a lower-case hashtag is too often a false positive: "flu" in #influencer.
_MIN_HASHTAG_SUBSTRING_LENGTH = 5
# A match never crosses a clause boundary or ends in a contracted verb: "I'll" is not "ill".
_MATCH_BOUNDARY = re.compile(r"[,.!?] |\n|['’](ll|d|m|re|ve)\Z", re.IGNORECASE)


class Gazetteer:
    """Matching ignores case, accents, and the spaces and punctuation inside a term."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        """Each term gets its most frequent label in `mentions`."""
        label_counts: dict[str, Counter[str]] = defaultdict(Counter)
        for mention, label in mentions:
            if key := normalize_term(mention):
                label_counts[key][label] += 1
        self.labels = {key: counts.most_common(1)[0][0] for key, counts in label_counts.items()}
        self._automaton = ahocorasick.Automaton()
        for key in self.labels:
            self._automaton.add_word(key, key)
        self._automaton.make_automaton()

    def find(self, text: str) -> list[Span]:
        """Return the longest non-overlapping matches, sorted by offset."""
        if not self.labels:
            return []
        words = [(start, end) for start, end in split_words(text) if text[start].isalnum()]
        words = [(start, end) for start, end in words if not text.startswith(("http://", "https://"), start)]
        characters = [(index, normalize_term(text[index])) for start, end in words for index in range(start, end)]
        normalized_text = "".join(normalized for _, normalized in characters)
        original_offsets = [index for index, normalized in characters for _ in normalized]
        word_starts, word_ends = {start for start, _ in words}, {end for _, end in words}
        hashtags = (range(start, end) for start, end in split_on_whitespace(text) if text[start] == "#")
        hashtag_offsets = {offset for hashtag in hashtags for offset in hashtag}
        matches = []
        for last_index, key in self._automaton.iter(normalized_text):
            start, end = original_offsets[last_index - len(key) + 1], original_offsets[last_index] + 1
            while end not in word_ends and end < len(text) and not normalize_term(text[end]):
                end += 1  # include a combining accent
            is_word_aligned = start in word_starts and end in word_ends
            is_in_hashtag = len(key) >= _MIN_HASHTAG_SUBSTRING_LENGTH and hashtag_offsets.issuperset(range(start, end))
            if (is_word_aligned or is_in_hashtag) and not _MATCH_BOUNDARY.search(text[start:end]):
                matches.append(Span(start, end, self.labels[key]))
        return remove_overlaps(matches)
