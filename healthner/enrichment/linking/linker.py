"""Linking of mentions to concepts: by their spelling, then by their stems, and then by the nearest term."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from healthner.enrichment.label_kinds import CONDITION_KINDS, infer_label_kind
from healthner.enrichment.linking.sources import VocabularySource
from healthner.enrichment.linking.term_index import TermIndex
from healthner.enrichment.linking.vocabulary import Rank, Term, rank_vocabulary
from healthner.enrichment.linking.words import CONTRADICTIONS, DRUG_MODIFIERS, MODIFIERS, list_stems
from healthner.text.terms import compute_term_key

DEFAULT_MIN_CONCEPT_SCORE = 0.75
_RANK_FACTORS: dict[int, float] = dict.fromkeys(Rank, 1.0) | {Rank.RELATED_SYNONYM: 0.9, Rank.AMBIGUOUS_SYNONYM: 0.6}
# Only the same spelling scores 1.
_STEM_FACTOR, _NEAREST_FACTOR, _CONTRADICTION_FACTOR = 0.98, 0.95, 0.5


class Link(NamedTuple):
    concept_id: str
    concept_name: str
    concept_score: float


class ConceptLinker:
    def __init__(self, sources: Sequence[VocabularySource]) -> None:
        """Of two sources that suit a label equally, the earlier is preferred."""
        self._sources = sources
        self._get_term_index = cache(lambda source: TermIndex(source.load()))
        self._get_search = cache(
            lambda sources, modifiers: _NearestSearch(list(map(self._get_term_index, sources)), modifiers)
        )

    def select_sources(self, label: str) -> list[VocabularySource]:
        """Return those that suit `label`, in order of preference."""
        ranks = {source: rank_vocabulary(source.label, label) for source in self._sources}
        return [source for rank in (0, 1) for source in self._sources if ranks[source] == rank]

    def link_mentions(self, texts: Sequence[str], label: str) -> list[Link | None]:
        """Return the best link of each text, whatever its score."""
        sources = self.select_sources(label)
        indices, stems = list(map(self._get_term_index, sources)), list(map(list_stems, texts))
        links = [_match_spelling(text, " ".join(words), indices) for text, words in zip(texts, stems, strict=True)]
        if sources and (positions := [position for position, link in enumerate(links) if not link]):
            is_condition = infer_label_kind(label) in CONDITION_KINDS
            modifiers = MODIFIERS if is_condition else DRUG_MODIFIERS
            search = self._get_search(tuple(source for source in self._sources if source in sources), modifiers)
            for position, link in zip(positions, search.link_stems([stems[p] for p in positions]), strict=True):
                links[position] = link
        return [link and _prefer_vocabulary(link, indices) for link in links]


def _create_link(index: TermIndex, term: Term, score: float) -> Link:
    return Link(term.concept_id, index.names[term.concept_id], round(score, 3))


def _match_spelling(text: str, stems: str, indices: Iterable[TermIndex]) -> Link | None:
    """Return the first exact match, unless another vocabulary has it as a term of a more reliable rank."""
    key, matches = compute_term_key(text), []
    for index in indices:
        term, factor = index.terms_by_key.get(key), 1.0
        if not term:
            term, factor = index.terms_by_stems.get(stems), _STEM_FACTOR
        if term:
            matches.append(_create_link(index, term, factor * _RANK_FACTORS[term.rank]))
    return max(matches, key=lambda link: min(link.concept_score, _STEM_FACTOR), default=None)


def _prefer_vocabulary(link: Link, indices: Iterable[TermIndex]) -> Link:
    """Move a link to an earlier vocabulary that has the concept's name, so that one concept's spellings share an id."""
    for index in indices:
        if link.concept_id in index.names:
            break
        if (term := index.terms_by_key.get(compute_term_key(link.concept_name))) and term.rank <= Rank.SYNONYM:
            return _create_link(index, term, link.concept_score)
    return link


def _is_distinctive(term: Term) -> bool:
    """Inside a longer mention, a short abbreviation such as RA or H1 usually means something else."""
    return len(term.key) >= (3 if term.rank == Rank.ALIAS else 5) or (len(term.key) == 4 and term.key.isalpha())


class _NearestSearch:
    """One search over several vocabularies, so that a word of one is not taken for a misspelling in another."""

    def __init__(self, indices: Sequence[TermIndex], modifiers: frozenset[str]) -> None:
        from healthner.enrichment.linking.nearest_terms import NearestTermIndex

        self._terms = [
            (index, term) for index in indices for term in index.terms_by_stems.values() if _is_distinctive(term)
        ]
        factors = [_RANK_FACTORS[term.rank] for _, term in self._terms]
        self._nearest_terms = NearestTermIndex([term.stems for _, term in self._terms], factors, modifiers)

    def link_stems(self, mentions: Sequence[Sequence[str]]) -> list[Link | None]:
        links: list[Link | None] = []
        for stems, nearest in zip(mentions, self._nearest_terms.find_nearest(mentions), strict=True):
            if nearest:
                (index, term), score = self._terms[nearest[0]], nearest[1] * _NEAREST_FACTOR
                is_contradicted = CONTRADICTIONS.intersection(stems).difference(term.stems.split())
                links.append(_create_link(index, term, score * (_CONTRADICTION_FACTOR if is_contradicted else 1)))
            else:
                links.append(None)
        return links
