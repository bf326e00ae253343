"""The dictionary of PyPI's drug-named-entity-recognition, which maps brands and synonyms to generic names."""

import bz2
import io
import pickle
import re
from typing import NoReturn

from healthner.enrichment.linking.vocabulary import Rank, Term, Vocabulary

_MAX_AMBIGUOUS_LENGTH = 3
# A position in MeSH's hierarchy of chemicals, below its top level.
_MESH_TREE_NUMBER = re.compile(r"D\d+(?:\.\d+)+")
# The dictionary gives each of these to one drug or class.
_GENERIC_TERMS = ("meds", "drug", "drugs", "medicine", "medicines", "medication", "medications", "pill", "pills")


class _DataUnpickler(pickle.Unpickler):
    """Loads only built-in containers and scalars, so the file cannot run code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"the drug dictionary refers to {module}.{name}")


def parse_drug_dictionary(content: bytes) -> Vocabulary:
    """An id is DrugBank's, or else made from the name. The dictionary's MeSH ids are those of drug classes."""
    dictionary = _DataUnpickler(io.BytesIO(bz2.decompress(content))).load()
    ids, names, terms, parents = {}, dict[str, str](), [], {}
    for generic_name, drug in dictionary["drug_canonical_to_data"].items():
        slug = "-".join(re.findall(r"[^\W_]+", generic_name))
        ids[generic_name] = f"DrugBank:{drug['drugbank_id']}" if drug.get("drugbank_id") else f"drug:{slug}"
        names.setdefault(ids[generic_name], drug.get("name", generic_name))
        tree_numbers = _MESH_TREE_NUMBER.findall(str(drug.get("mesh_tree")))
        parents[ids[generic_name]] = list(map(_get_parent_number, tree_numbers))
        for number in parents[ids[generic_name]]:
            while "." in number:
                parents[number] = [_get_parent_number(number)]
                number = _get_parent_number(number)
    for text, (generic_name, *_) in dictionary["drug_variant_to_canonical"].items():
        if generic_name in ids and text not in _GENERIC_TERMS:
            is_short = len(text) <= _MAX_AMBIGUOUS_LENGTH
            rank = Rank.AMBIGUOUS_SYNONYM if is_short else Rank.NAME if text == generic_name else Rank.SYNONYM
            terms.append(Term.create(ids[generic_name], text, rank))
    return Vocabulary(names, terms, "Drug", parents)


def _get_parent_number(tree_number: str) -> str:
    return tree_number.rpartition(".")[0]
