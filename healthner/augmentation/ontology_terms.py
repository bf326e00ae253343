"""Entities from an ontology: well-known concepts near those that the gold tweets mention."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from healthner.augmentation.context import EntitiesByLabel
from healthner.augmentation.label_matching import match_labels
from healthner.enrichment.linking.linker import DEFAULT_MIN_CONCEPT_SCORE, ConceptLinker
from healthner.enrichment.linking.sources import VocabularySource
from healthner.enrichment.linking.vocabulary import Vocabulary
from healthner.records import Mention
from healthner.text.normalization import normalize_term

# The distance of a concept that no path of at most so many edges connects to a mention.
_MAX_DISTANCE = 8
# This many further characters in a name cost as much as one more edge.
_CHARACTERS_PER_EDGE = 5
_MAX_NAME_WORDS = 4


def sample_ontology_terms(
    sources: Sequence[VocabularySource], mentions: Sequence[Mention], labels: Sequence[str], max_count: int
) -> EntitiesByLabel:
    """Return up to `max_count` names for each label. A label's vocabularies alternate, each with its best name first.

    An ontology of an unknown kind serves several labels, so each concept gets that of the nearest of `mentions`.
    """
    ranked: list[tuple[int, str, str]] = []
    for source in sources:
        if source_labels := match_labels(source.label, labels):
            costs = _compute_name_costs(source, [mention for mention in mentions if mention[1] in source_labels])
            for label in source_labels:
                names = sorted(
                    (cost, name) for cost, name, nearest in costs if nearest == label or len(source_labels) == 1
                )
                ranked += ((rank, name, label) for rank, (_, name) in enumerate(names))
    terms: EntitiesByLabel = {label: [] for label in labels}
    seen_keys = {normalize_term(text) for text, _ in mentions}
    for _, name, label in sorted(ranked):
        if len(terms[label]) < max_count and (key := normalize_term(name)) not in seen_keys:
            seen_keys.add(key)
            terms[label].append(name)
    return terms


def _compute_name_costs(source: VocabularySource, mentions: Sequence[Mention]) -> list[tuple[float, str, str | None]]:
    """Return each concept's cost and name, and the label of its nearest mention.

    People tweet about few of an ontology's concepts. Those have short names and many synonyms.
    """
    vocabulary, linker, origins = source.load(), ConceptLinker([source]), dict[str, str]()
    for label in dict.fromkeys(label for _, label in mentions):
        links = linker.link_mentions(list(dict.fromkeys(text for text, other in mentions if other == label)), label)
        origins |= {
            link.concept_id: label for link in links if link and link.concept_score >= DEFAULT_MIN_CONCEPT_SCORE
        }
    nearest, costs = _find_nearest_origins(vocabulary, origins), []
    for concept_id, term_count in Counter(term.concept_id for term in vocabulary.terms).items():
        name, (distance, nearest_label) = vocabulary.names[concept_id], nearest.get(concept_id, (_MAX_DISTANCE, None))
        if len(name.split()) <= _MAX_NAME_WORDS and not set(name) & set(",;()[]/"):
            cost = distance + len(name) / _CHARACTERS_PER_EDGE - math.log2(term_count)
            costs.append((cost, name.lower() if name[1:].islower() else name, nearest_label))
    return costs


def _find_nearest_origins(vocabulary: Vocabulary, origins: dict[str, str]) -> dict[str, tuple[int, str]]:
    """Search the hierarchy breadth-first, in both directions. Return each concept's distance and origin label."""
    neighbors = defaultdict(list)
    for concept_id, parent_ids in vocabulary.parents.items():
        for parent_id in parent_ids:
            neighbors[concept_id].append(parent_id)
            neighbors[parent_id].append(concept_id)
    nearest, pending = {concept_id: (0, label) for concept_id, label in origins.items()}, deque(origins)
    while pending:
        distance, label = nearest[concept_id := pending.popleft()]
        for neighbor_id in neighbors[concept_id] if distance < _MAX_DISTANCE else ():
            if neighbor_id not in nearest:
                nearest[neighbor_id] = (distance + 1, label)
                pending.append(neighbor_id)
    return nearest
