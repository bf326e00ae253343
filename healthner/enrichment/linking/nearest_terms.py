"""The term that is nearest to a mention, by the IDF-weighted overlap of their stems."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy.sparse import csr_array

# A term's word that the mention lacks makes a link wrong, and a further word of the mention usually only narrows it.
_TERM_COVERAGE_EXPONENT, _MENTION_COVERAGE_EXPONENT = 1.5, 0.4
# A stem of the first length may have one misspelling, and one of the second length two.
_MIN_LENGTHS_FOR_EDITS = (5, 9)
_FACTOR_PER_EDIT = 0.88
# Similar spellings that start with different ones of these are opposites.
_PREFIXES = ("hyper", "hypo", "hiper", "hipo", "macro", "micro", "inter", "intra", "endo", "exo")
_BATCH_SIZE = 500


class NearestTermIndex:
    def __init__(self, term_stems: Sequence[str], term_factors: Sequence[float], modifiers: Container[str]) -> None:
        """Each of `term_stems` has one term's stems, joined with spaces. Its factor multiplies its scores.

        A mention's `modifiers` and numbers need not be in the term.
        """
        self._modifiers = modifiers
        rows = list(map(str.split, term_stems))
        frequencies = Counter(chain.from_iterable(rows))
        self._columns = {stem: column for column, stem in enumerate(frequencies)}
        self._weights = [1 + math.log(len(rows) / count) for count in frequencies.values()]
        self._unknown_weight = 1 + math.log(len(rows) or 1)
        matrix = self._build_matrix([[self._columns[stem] for stem in row] for row in rows])
        self._term_weights, self._term_factors = matrix.sum(axis=1), np.array(term_factors)
        self._terms_by_stem = (matrix > 0).T.tocsr().astype(np.float32)
        # By first letter and length. The most frequent stem comes first, so it is chosen in a tie.
        self._spellings = defaultdict(list)
        for stem, _ in frequencies.most_common():
            self._spellings[stem[0], len(stem)].append(stem)
        self._correct_spelling = lru_cache(maxsize=1 << 16)(self._find_similar_stem)

    def _build_matrix(self, rows: Sequence[Sequence[int]]) -> csr_array:
        columns = list(chain.from_iterable(rows))
        values = np.array([self._weights[column] for column in columns], np.float32)
        row_starts = list(accumulate(map(len, rows), initial=0))
        return csr_array((values, np.array(columns, np.int32), row_starts), (len(rows), len(self._columns)))

    def _find_similar_stem(self, stem: str) -> str | None:
        if not (max_edits := sum(len(stem) >= length for length in _MIN_LENGTHS_FOR_EDITS)):
            return None
        lengths = sorted(range(len(stem) - max_edits, len(stem) + max_edits + 1), key=lambda n: abs(n - len(stem)))
        candidates = list(chain.from_iterable(self._spellings.get((stem[0], length), ()) for length in lengths))
        match = process.extractOne(stem, candidates, scorer=OSA.distance, score_cutoff=max_edits)
        if (
            not match
            or len({prefix for prefix in _PREFIXES for word in (stem, match[0]) if word.startswith(prefix)}) > 1
        ):
            return None
        return match[0]

    def find_nearest(self, mentions: Sequence[Sequence[str]]) -> list[tuple[int, float] | None]:
        """Return the index of each mention's nearest term and its score, or None if no term shares a stem."""
        batches = (mentions[start : start + _BATCH_SIZE] for start in range(0, len(mentions), _BATCH_SIZE))
        return list(chain.from_iterable(map(self._search_batch, batches)))

    def _encode_mention(self, stems: Sequence[str]) -> tuple[list[int], float, float]:
        """Return the columns of its known stems, the weight of those that a term should share, and a score factor."""
        columns, weight, factor = [], 0.0, 1.0
        for stem in stems:
            is_optional = stem in self._modifiers or stem.isdigit()
            if stem not in self._columns and not is_optional and (corrected := self._correct_spelling(stem)):
                stem, factor = corrected, factor * _FACTOR_PER_EDIT ** OSA.distance(stem, corrected)
            if (column := self._columns.get(stem)) is not None and column not in columns:
                columns.append(column)
            if not is_optional:
                weight += self._unknown_weight if column is None else self._weights[column]
        return columns, weight, factor

    def _search_batch(self, mentions: Sequence[Sequence[str]]) -> list[tuple[int, float] | None]:
        columns, weights, factors = zip(*map(self._encode_mention, mentions), strict=True)
        shared = self._build_matrix(columns) @ self._terms_by_stem
        mention_weights = np.repeat(np.maximum(weights, 1e-6), np.diff(shared.indptr))
        scores = (shared.data / self._term_weights[shared.indices]) ** _TERM_COVERAGE_EXPONENT
        scores *= self._term_factors[shared.indices]
        scores *= np.minimum(1, shared.data / mention_weights) ** _MENTION_COVERAGE_EXPONENT
        # Ties go to the term that shares more, and then to the earlier term.
        priorities = scores + 1e-5 * shared.data - 1e-11 * shared.indices
        results: list[tuple[int, float] | None] = []
        for start, end, factor in zip(shared.indptr.tolist(), shared.indptr[1:].tolist(), factors, strict=False):
            best = start + int(priorities[start:end].argmax()) if start < end else None
            results.append(None if best is None else (int(shared.indices[best]), float(scores[best]) * factor))
        return results
