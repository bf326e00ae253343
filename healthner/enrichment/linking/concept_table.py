"""Tables of concepts: a user's vocabulary, and the packaged lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from healthner.enrichment.linking.vocabulary import Rank, Term, Vocabulary
from healthner.errors import InvalidDataError, InvalidRowError
from healthner.formats.lookup_table import read_lookup_table

# Each role's column names, in order of preference.
_COLUMNS = {
    "name": ("concept_name", "name", "preferred_name", "preferred_term", "concept"),
    "id": ("concept_id", "id", "code", "cui"),
    "terms": ("terms", "term", "synonyms", "synonym", "aliases", "alias"),
    "label": ("label",),
}
_HINT = "Start it with the row `concept_id,concept_name,terms`. Only concept_name is required."


def _split_terms(cell: str) -> list[str]:
    return [term.strip() for term in re.split(r"[|;\n]", cell) if term.strip()]


def read_aliases(path: Path) -> Iterator[tuple[str, list[str]]]:
    for _, row in read_lookup_table(path, None, _COLUMNS, ["name"], _HINT):
        yield row["name"], _split_terms(row["terms"])


def read_concept_table(path: Path, encoding: str | None) -> list[Vocabulary]:
    """Return a vocabulary for each value of the column `label`. A concept may have several rows."""
    vocabularies: dict[str, Vocabulary] = {}
    term_ids: dict[tuple[str, str], str] = {}
    for line, row in read_lookup_table(path, encoding, _COLUMNS, ["name"], _HINT):
        label, concept_id = row["label"].casefold(), row["id"] or row["name"]
        vocabulary = vocabularies.setdefault(label, Vocabulary({}, [], row["label"] or None))
        if not (name := vocabulary.names.setdefault(concept_id, row["name"])):
            raise InvalidRowError("the row has no concept name.\nFill it in.", path, line)
        for text in filter(None, (name, row["name"], *_split_terms(row["terms"]))):
            term = Term.create(concept_id, text, Rank.NAME)
            # A spelling of two concepts is kept for both, so that the linker finds it ambiguous.
            if term_ids.get((label, term.key)) != concept_id:
                term_ids.setdefault((label, term.key), concept_id)
                vocabulary.terms.append(term)
    if not vocabularies:
        raise InvalidDataError(f"{path} has no concept.\nAdd a row for each one.")
    return list(vocabularies.values())
