"""A vocabulary: concepts, and the terms that name them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from healthner.enrichment.label_kinds import CONDITION_KINDS, LabelKind, infer_label_kind
from healthner.enrichment.linking.words import list_stems
from healthner.text.terms import compute_term_key


class Rank(IntEnum):
    """Of the terms of a vocabulary that are spelled alike, the one of the lowest rank applies."""

    NAME = 0
    ALIAS = 1
    SYNONYM = 2
    RELATED_SYNONYM = 3
    # A synonym that is broader than its concept, or a short abbreviation: the Disease Ontology's OCD is a bone disease.
    AMBIGUOUS_SYNONYM = 4


class Term(NamedTuple):
    concept_id: str
    rank: int
    # `compute_term_key` of the term, and its stems, joined with spaces.
    key: str
    stems: str

    @classmethod
    def create(cls, concept_id: str, text: str, rank: Rank) -> "Term":
        return cls(concept_id, rank.value, compute_term_key(text), " ".join(list_stems(text)))


@dataclass(eq=False)
class Vocabulary:
    # By concept id.
    names: dict[str, str]
    terms: list[Term]
    # The label of the mentions that it is for, or one of the same kind. None for any label.
    label: str | None = None
    # The hierarchy, by concept id. A parent may be a class that has no name.
    parents: dict[str, list[str]] = field(default_factory=dict)

    def add_aliases(self, aliases: Iterable[tuple[str, list[str]]]) -> None:
        """Each of `aliases` is a name and its lay terms. It applies if the vocabulary has that name, or synonym."""
        exact_terms = sorted((term for term in self.terms if term.rank <= Rank.SYNONYM), key=lambda term: -term.rank)
        concept_ids = {term.key: term.concept_id for term in exact_terms}
        for name, texts in aliases:
            if concept_id := concept_ids.get(compute_term_key(name)):
                self.terms += (Term.create(concept_id, text, Rank.ALIAS) for text in texts)


def rank_vocabulary(vocabulary_label: str | None, label: str) -> int | None:
    """Return 0 if a vocabulary is for `label`, 1 if it is a fallback for it, and None if it does not suit it."""
    kind = infer_label_kind(label)
    if vocabulary_label is None:
        return None if kind is LabelKind.NAME else 0
    vocabulary_kind = infer_label_kind(vocabulary_label)
    is_same_kind = kind is vocabulary_kind and kind not in (LabelKind.OTHER, LabelKind.NAME)
    if is_same_kind or label.casefold() == vocabulary_label.casefold():
        return 0
    is_fallback = {kind, vocabulary_kind} == CONDITION_KINDS or (kind, vocabulary_kind) == ("vaccine", "drug")
    return 1 if is_fallback else None
