"""Readers of PsyTAR_dataset.xlsx. The reviews of two drugs select settings, and those of the other two are reported."""

import re
from collections import defaultdict

import openpyxl

from healthner import Record, Span

DRUGS = {"validation": ("lexapro", "zoloft"), "test": ("cymbalta", "effexor")}


def read_sentences(path, split, label):
    """Return the sentences of the split's reviews, with a span for each labelled phrase that occurs verbatim."""
    workbook, phrases = openpyxl.load_workbook(path, read_only=True), defaultdict(set)
    for sheet in ("ADR", "WD", "SSI", "DI"):
        for _, review, index, _, *cells in workbook[f"{sheet}_Identified"].iter_rows(min_row=2, values_only=True):
            phrases[str(review).lower(), index].update(filter(None, (str(cell or "").strip() for cell in cells)))
    records = []
    for _, _, review, index, text, *_ in workbook["Sentence_Labeling"].iter_rows(min_row=2, values_only=True):
        if isinstance(text, str) and str(review).lower().startswith(DRUGS[split]):
            matches = (re.search(re.escape(phrase), text, re.IGNORECASE) for phrase in phrases[review.lower(), index])
            spans = sorted({Span(*match.span(), label) for match in matches if match})
            records.append(Record(str(len(records)), text, spans, {"review": review.lower()}))
    return records


def read_reviews(path, split, label):
    """Return each review's sentences as one record."""
    reviews = {}
    for sentence in read_sentences(path, split, label):
        review = reviews.setdefault(sentence.meta["review"], Record(sentence.meta["review"], "", []))
        offset = len(review.text)
        review.entities += [Span(span.start + offset, span.end + offset, label) for span in sentence.spans]
        review.text += f"{sentence.text} "
    return list(reviews.values())


def read_coded_phrases(path, split):
    """Return each labelled phrase of the split with its UMLS code."""
    phrases = []
    for sheet in (sheet for sheet in openpyxl.load_workbook(path, read_only=True) if "Mapped" in sheet.title):
        for _, review, _, phrase, code, *_ in sheet.iter_rows(min_row=2, values_only=True):
            match = re.search(r"C\d{7}", str(code).upper())
            if phrase and match and str(review).lower().startswith(DRUGS[split]):
                phrases.append((str(phrase).strip(), match[0]))
    return phrases
