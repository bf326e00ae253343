"""A user's table of terms that are counted under one name."""

from pathlib import Path

from healthner.errors import InvalidRowError
from healthner.formats.lookup_table import read_lookup_table
from healthner.text.terms import compute_term_key

_COLUMNS = {"term": ["term"], "name": ["name"]}


def read_synonyms(path: Path, encoding: str | None) -> dict[str, str]:
    """Return the name for each normalized term, from the columns `term` and `name`."""
    names: dict[str, str] = {}
    for line, cells in read_lookup_table(
        path, encoding, _COLUMNS, list(_COLUMNS), "Start it with the row `term,name`."
    ):
        if not (key := compute_term_key(cells["term"])) or not compute_term_key(cells["name"]):
            raise InvalidRowError("the row lacks a term or a name.\nFill in both.", path, line)
        if compute_term_key(names.setdefault(key, cells["name"])) != compute_term_key(cells["name"]):
            raise InvalidRowError(
                f"{cells['term']!r} already maps to {names[key]!r}.\nKeep one of the rows.", path, line
            )
    _resolve_chains(names, path)
    return names


def _resolve_chains(names: dict[str, str], path: Path) -> None:
    """Where a name is itself the term of another row, replace it with the name at the end of that chain."""
    for key in names:
        visited = {key}
        while (next_key := compute_term_key(names[key])) in names and compute_term_key(names[next_key]) != next_key:
            if next_key in visited:
                raise InvalidRowError(f"the rows for {names[key]!r} form a cycle.\nChoose one name for them.", path)
            visited.add(next_key)
            names[key] = names[next_key]
