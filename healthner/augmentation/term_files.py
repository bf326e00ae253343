"""Entities from labelled data or from an ontology, as an alternative to the LLM's lists."""

import math
from collections import Counter
from pathlib import Path

from healthner.augmentation.context import EntitiesByLabel, GenerationContext
from healthner.augmentation.ontology_terms import sample_ontology_terms
from healthner.corpora import mets_cov_annotations as mets_cov
from healthner.corpora.sources import iter_records
from healthner.enrichment.linking.sources import DEFAULT_VOCABULARY, open_vocabularies
from healthner.errors import InvalidDataError
from healthner.formats.compression import get_format_suffix
from healthner.formats.options import ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.records import Mention, collect_mentions
from healthner.text.gazetteer import Gazetteer
from healthner.text.normalization import normalize_term


def read_terms(context: GenerationContext, labels: list[str]) -> EntitiesByLabel:
    """Return the entities of `options.terms_file`, the best known first. It may have none of some labels."""
    options = context.options
    source = options.terms_file or ""
    if get_format_suffix(Path(source)) == ".obo" or (source == DEFAULT_VOCABULARY and not Path(source).exists()):
        max_count = math.ceil(context.compute_entity_target())
        vocabularies = open_vocabularies([source], options.vocabulary_encoding)
        terms = sample_ontology_terms(vocabularies, collect_mentions(context.gold), labels, max_count)
        hint = "Name a label for the ontology's kind, such as Disease, with --rename_labels; or pass another file."
    else:
        terms, hint = _rank_training_mentions(source, labels), "Check --terms_file."
    if not any(terms.values()):
        raise InvalidDataError(f"{source} has no term for {', '.join(labels)}.\n{hint}")
    return terms


def _rank_training_mentions(source: str, labels: list[str]) -> EntitiesByLabel:
    """Return the mentions of each of `labels` in the training split of `source`, by descending frequency."""
    mentions = _read_training_mentions(source)
    # "Pfizer" is a vaccine in some tweets and a company in others, so each term gets its majority label.
    majority_labels = Gazetteer(mentions).labels
    terms: EntitiesByLabel = {label: [] for label in labels}
    for mention, _ in Counter(mention for mention, _ in mentions).most_common():
        if (label := majority_labels.pop(normalize_term(mention), None)) in terms:
            terms[label].append(mention)
    return terms


def _read_training_mentions(source: str) -> list[Mention]:
    path = Path(source)
    if (source == "mets-cov" and not path.exists()) or mets_cov.find_annotation_directory(path):
        by_id = mets_cov.read_annotations(mets_cov.locate_annotation_files(source if path.exists() else None)["train"])
        return [
            (mets_cov.join_mention_tokens(item["value"]), item["label"]) for items in by_id.values() for item in items
        ]
    return collect_mentions(iter_records(source, RecordReader(policy=ValidationPolicy(require_labels=True)), "train"))
