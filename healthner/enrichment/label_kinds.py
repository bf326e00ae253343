"""The kind of thing that a label denotes, inferred from its name, since each corpus and model has its own labels."""

import re
from enum import StrEnum
from functools import lru_cache

from healthner.text.normalization import fold_case_and_accents


class LabelKind(StrEnum):
    DISEASE = "disease"
    SYMPTOM = "symptom"
    DRUG = "drug"
    VACCINE = "vaccine"
    # A person, a location or an organization. It gets no attribute.
    NAME = "name"
    OTHER = "other"


CONDITION_KINDS = frozenset({LabelKind.DISEASE, LabelKind.SYMPTOM})
# The first pattern that matches applies.
_PATTERNS = {
    LabelKind.NAME: r"^(per|person|persona|loc|location|lugar|gpe|org|organi[sz]a[ct]ion|misc)$",
    LabelKind.VACCINE: r"vaccin|vacuna",
    LabelKind.DISEASE: r"disease|disorder|illness|condition|diagnosis|problem|pathogen|enfermedad|^medc$|^diso$",
    LabelKind.SYMPTOM: r"symptom|sintoma|adverse|side.?effect|phenotype|finding|^(sign|adr|ade)s?$",
    LabelKind.DRUG: r"drug|medication|medicine|medicamento|chemical|farmaco",
}


@lru_cache(maxsize=1 << 10)
def infer_label_kind(label: str) -> LabelKind:
    name = fold_case_and_accents(label)
    return next((kind for kind, pattern in _PATTERNS.items() if re.search(pattern, name)), LabelKind.OTHER)
