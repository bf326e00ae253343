"""A tagger of the user's, with its labels mapped to those of the corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from healthner.augmentation.label_matching import match_labels
from healthner.errors import InvalidOptionError
from healthner.records import Span, merge_equal_spans
from healthner.tagging.tagger import Tagger


class ExternalTagger:
    def __init__(self, name: str, given_labels: Mapping[str, str], labels: Sequence[str]) -> None:
        """`given_labels` maps some of the tagger's labels to `labels`. The others are matched by name and kind."""
        self._tagger = Tagger.from_pretrained(name)
        own_labels = self._tagger.labels
        hint = f"Pass --tagger_labels as ITS_LABEL=YOUR_LABEL, from {', '.join(own_labels)} to {', '.join(labels)}."
        for own_label, label in given_labels.items():
            if own_label not in own_labels or label not in labels:
                raise InvalidOptionError(f"--tagger_labels has {own_label}={label}.\n{hint}", "tagger_labels")
        matches = {own_label: match_labels(own_label, labels) for own_label in own_labels}
        self.label_mapping = {own: found[0] for own, found in matches.items() if len(found) == 1} | dict(given_labels)
        if not self.label_mapping:
            raise InvalidOptionError(f"No label of {name} matches one of the data.\n{hint}", "tagger_labels")

    def find_candidates(self, texts: Sequence[str]) -> list[list[Span]]:
        mapping = self.label_mapping
        return [
            merge_equal_spans(replace(span, label=mapping[span.label]) for span in spans if span.label in mapping)
            for spans in self._tagger.find_candidates(texts)
        ]
