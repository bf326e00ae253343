"""The labels of a corpus that correspond to a label of a vocabulary, or of another tagger."""

import re
from collections.abc import Sequence

from healthner.enrichment.linking.vocabulary import rank_vocabulary

# A label for both diseases and symptoms. A corpus whose label is Disease leaves symptoms unlabelled.
_ANY_CONDITION = re.compile(r"condition|problem|^medc$|^diso$", re.IGNORECASE)


def match_labels(source_label: str | None, labels: Sequence[str]) -> list[str]:
    """Prefer the same name, then the same kind. None matches each label that is not for names."""
    same_name = [label for label in labels if label.casefold() == (source_label or "").casefold()]
    same_kind = [label for label in labels if rank_vocabulary(source_label, label) == 0]
    broader = [label for label in labels if rank_vocabulary(source_label, label) == 1 and _ANY_CONDITION.search(label)]
    return same_name or same_kind or broader
