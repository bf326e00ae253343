"""A lexicon of the terms of vocabularies, with a corpus's labels."""

from collections.abc import Sequence

from healthner.augmentation.label_matching import match_labels
from healthner.augmentation.labeling.lexicon import Lexicon
from healthner.enrichment.linking.sources import VocabularySource
from healthner.enrichment.linking.vocabulary import Rank
from healthner.errors import InvalidOptionError
from healthner.records import Record

# A term's key has no letter case, so a shorter synonym cannot be told from a word: ALL, CAN, MED.
_MIN_SYNONYM_LENGTH = 5


def build_vocabulary_lexicon(
    sources: Sequence[VocabularySource], gold: Sequence[Record], labels: Sequence[str]
) -> Lexicon:
    """The terms of a vocabulary that suits several of `labels` get an empty label."""
    terms: dict[str, str] = {}
    for source in sources:
        if source_labels := match_labels(source.label, labels):
            label = source_labels[0] if len(source_labels) == 1 else ""
            for term in source.load().terms:
                if term.rank < Rank.SYNONYM or (term.rank == Rank.SYNONYM and len(term.key) >= _MIN_SYNONYM_LENGTH):
                    terms.setdefault(term.key, label)
    if not terms:
        raise InvalidOptionError(
            f"No --vocabulary suits any of the labels {', '.join(labels)}.\nPass a table whose column `label` has "
            "them, or name a label for its kind, such as Disease, with --rename_labels.",
            "vocabulary",
        )
    return Lexicon(gold, terms.items())
