"""Conversion of BEAR's labels to Disease, Symptom, Drug and Vaccine-related, by the mentions of the embedded sample."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from healthner.corpora.sources import read_sample_records
from healthner.records import Mention, Record, collect_mentions
from healthner.text.gazetteer import Gazetteer
from healthner.text.normalization import normalize_term

_CONDITION_LABELS, _TREATMENT_LABELS = ("Disease", "Symptom"), ("Drug", "Vaccine-related")

_VACCINE_STEM = re.compile(r"vac+in|vax|jab|immuni[sz]|booster", re.IGNORECASE)
# BEAR counts these as conditions and the sample does not, so the classifier would give each form an arbitrary type.
_OUTCOME = re.compile(r"deaths?|dead|die[sd]?|dying|mortality|hospitali[sz]\w+", re.IGNORECASE)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


class MentionTyper:
    def __init__(self) -> None:
        mentions = collect_mentions(read_sample_records())
        self._known_labels = Gazetteer(mentions).labels
        self._classifier = _fit_classifier(sorted({item for item in mentions if item[1] in _CONDITION_LABELS}))

    def convert_records(self, records: Sequence[Record]) -> list[Record]:
        """A span that has none of the four types, such as a surgery or a diet, is removed."""
        mentions = sorted(set(collect_mentions(records)))
        conditions = self._classifier.predict([text for text, _ in mentions]).tolist() if mentions else []
        labels = {item: self._find_label(*item, label) for item, label in zip(mentions, conditions, strict=True)}

        def convert_record(record: Record) -> Record:
            pairs = ((span, labels[record.get_mention(span), span.label]) for span in record.spans)
            return replace(record, entities=sorted({replace(span, label=label) for span, label in pairs if label}))

        return list(map(convert_record, records))

    def _find_label(self, mention: str, bear_label: str, condition_label: str) -> str | None:
        known_label = self._known_labels.get(normalize_term(mention))
        if bear_label == "pathogen":
            return known_label if known_label == "Disease" else None
        if bear_label == "medC":
            if known_label in (*_CONDITION_LABELS, *_TREATMENT_LABELS):
                return known_label
            if _VACCINE_STEM.search(mention) and mention.isalpha():
                return "Vaccine-related"
            return "Symptom" if _OUTCOME.fullmatch(mention) else condition_label
        if bear_label not in ("treat_drug", "treat_therapy"):
            return None
        if known_label in _TREATMENT_LABELS:
            return known_label
        return "Vaccine-related" if _VACCINE_STEM.search(mention) else "Drug" if bear_label == "treat_drug" else None


def _fit_classifier(mentions: list[Mention]) -> Any:
    """Return a logistic regression on a mention's character n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    vectorizer = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 5),
        sublinear_tf=True,
        preprocessor=lambda mention: _CAMEL_CASE_BOUNDARY.sub(" ", mention).lower(),
    )
    return make_pipeline(vectorizer, LogisticRegression(C=10, solver="liblinear")).fit(*zip(*mentions, strict=True))
