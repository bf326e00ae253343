"""Ontologies in the OBO format."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from healthner.enrichment.linking.vocabulary import Rank, Term, Vocabulary
from healthner.errors import InvalidDataError, InvalidRowError

# By the prefix of an ontology's ids. Any other ontology suits every label.
_LABELS = {
    **dict.fromkeys(("DOID", "MONDO"), "Disease"),
    **dict.fromkeys(("HP", "SYMP"), "Symptom"),
    **dict.fromkeys(("CHEBI", "DRON"), "Drug"),
    "VO": "Vaccine",
}
# "disease", "syndrome", "symptom", and the top of HPO.
_GENERIC_IDS = ("DOID:4", "DOID:225", "SYMP:0000462", "HP:0000001", "HP:0000118")
# HPO's modifiers, modes of inheritance, frequencies, blood groups and medical history, which are not findings.
_EXCLUDED_BRANCHES = ("HP:0012823", "HP:0000005", "HP:0040279", "HP:0032223", "HP:0032443", "HP:0020228")
_RANKS = {"EXACT": Rank.SYNONYM, "NARROW": Rank.RELATED_SYNONYM, "RELATED": Rank.RELATED_SYNONYM}
_MAX_AMBIGUOUS_ABBREVIATION_LENGTH = 3


def parse_obo(text: str, file: object) -> Vocabulary:
    """Obsolete terms are left out."""
    import fastobo

    names, terms, parents, children = {}, [], {}, defaultdict(list)
    try:
        for frame in fastobo.iter(io.BytesIO(f"{text}\n".replace("\r\n", "\n").encode())):
            clauses = defaultdict(list)
            for clause in frame if isinstance(frame, fastobo.term.TermFrame) else ():
                clauses[clause.raw_tag()].append(clause)
            if clauses["name"] and not any(clause.obsolete for clause in clauses["is_obsolete"]):
                names[concept_id := str(frame.id)] = clauses["name"][0].name.strip()
                terms.append(Term.create(concept_id, names[concept_id], Rank.NAME))
                terms += (_to_term(concept_id, clause.synonym) for clause in clauses["synonym"])
                parents[concept_id] = [str(clause.term) for clause in clauses["is_a"]]
                for parent_id in parents[concept_id]:
                    children[parent_id].append(concept_id)
    except SyntaxError as error:
        problem = f"this is not valid OBO ({error.msg}).\nCorrect the line, or download the ontology again."
        raise InvalidRowError(problem, file, error.lineno) from None
    if not names:
        raise InvalidDataError(f"{file} has no [Term] with a name.\nPass an ontology in the OBO format.")
    excluded_ids = {*_GENERIC_IDS, *_list_descendants(_EXCLUDED_BRANCHES, children)}
    [(prefix, _)] = Counter(concept_id.partition(":")[0] for concept_id in names).most_common(1)
    terms = [term for term in terms if term.concept_id not in excluded_ids]
    return Vocabulary(names, terms, _LABELS.get(prefix), parents)


def _to_term(concept_id: str, synonym: Any) -> Term:
    text = synonym.desc
    is_curated_elsewhere = concept_id.partition(":")[0] in _LABELS  # a user's own abbreviation is meant as it is
    if is_curated_elsewhere and text.isupper() and len(text) <= _MAX_AMBIGUOUS_ABBREVIATION_LENGTH:
        return Term.create(concept_id, text, Rank.AMBIGUOUS_SYNONYM)
    return Term.create(concept_id, text, _RANKS.get(synonym.scope, Rank.AMBIGUOUS_SYNONYM))


def _list_descendants(roots: Iterable[str], children: dict[str, list[str]]) -> set[str]:
    """Include `roots`."""
    found, pending = set(), list(roots)
    while pending:
        if (concept_id := pending.pop()) not in found:
            found.add(concept_id)
            pending += children.get(concept_id, ())
    return found
