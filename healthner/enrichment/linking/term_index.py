"""Lookup of mentions in one vocabulary by spelling."""

from collections.abc import Iterable
from operator import attrgetter

from healthner.enrichment.linking.vocabulary import Rank, Term, Vocabulary

_MIN_STEMS_LENGTH = 3


class TermIndex:
    """A spelling that two concepts share at its lowest rank is ambiguous."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.names = vocabulary.names
        terms = sorted(vocabulary.terms, key=attrgetter("rank"))
        self.terms_by_key = _index_terms(terms, (term.key for term in terms))
        # Without its function words, MIS-C would be C.
        terms = [term for term in terms if len(term.stems) >= _MIN_STEMS_LENGTH]
        self.terms_by_stems = _index_terms(terms, (term.stems for term in terms))


def _index_terms(terms: Iterable[Term], spellings: Iterable[str]) -> dict[str, Term]:
    """`terms` are sorted by rank."""
    index: dict[str, Term] = {}
    for term, spelling in zip(terms, spellings, strict=True):
        earlier = index.setdefault(spelling, term)
        if earlier.rank == term.rank and earlier.concept_id != term.concept_id:
            index[spelling] = earlier._replace(rank=Rank.AMBIGUOUS_SYNONYM)
    index.pop("", None)
    return index
