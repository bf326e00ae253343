"""Splitting of a compound around a training mention, so that the CRF can tag the `dravet` of `#retodravet`."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

import ahocorasick

from healthner.records import Record
from healthner.text.normalization import fold_case_and_accents, normalize_term
from healthner.text.tokenization import split_words_with_separators, strip_separator

# A term or a word must occur in this many training tweets.
_MIN_TWEET_COUNT = 2
_MIN_TERM_LENGTH, _MIN_COMPOUND_LENGTH = 4, 6


class CompoundSplitter:
    """Splits a word that follows no separator around the longest of `terms` in it, unless it is in `whole_words`."""

    def __init__(self, terms: Collection[str], whole_words: Collection[str]) -> None:
        self.terms, self.whole_words = sorted(terms), set(whole_words)
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for term in terms:
            self._automaton.add_word(term)
        self._automaton.make_automaton()
        self._split_word = lru_cache(maxsize=1 << 16)(self._split_uncached_word)

    @classmethod
    def from_records(cls, records: Sequence[Record]) -> "CompoundSplitter":
        term_counts, word_counts = Counter[str](), Counter[str]()
        for record in {record.text: record for record in records}.values():
            term_counts.update({normalize_term(record.get_mention(span)) for span in record.spans})
            tokens = split_words_with_separators(record.text_or_empty)
            word_counts.update({fold_case_and_accents(strip_separator(t)) for t in tokens if t[0].isspace()})
        terms, words = ([key for key, n in c.items() if n >= _MIN_TWEET_COUNT] for c in (term_counts, word_counts))
        splitter = cls([term for term in terms if len(term) >= _MIN_TERM_LENGTH and term.isalpha()], ())
        return cls(splitter.terms, [word for word in words if len(splitter._split_word(word)) > 1])

    def split_text(self, text: str) -> list[str]:
        """Return the tokens of `split_words_with_separators`, with each compound replaced by its parts."""
        tokens: list[str] = []
        for token in split_words_with_separators(text):
            if token.isalpha():
                tokens += self._split_word(token)
            else:
                tokens.append(token)
        return tokens

    def _split_uncached_word(self, word: str) -> tuple[str, ...]:
        folded = fold_case_and_accents(word)
        if not self.terms or len(word) < _MIN_COMPOUND_LENGTH or len(folded) != len(word) or folded in self.whole_words:
            return (word,)
        length, end = max(((length, last + 1) for last, length in self._automaton.iter(folded)), default=(0, 0))
        return tuple(filter(None, (word[: end - length], word[end - length : end], word[end:])))
