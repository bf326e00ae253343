"""A user's small table of terms, in any of the table formats."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from healthner.errors import InvalidRowError
from healthner.formats.delimited import read_delimited
from healthner.formats.input_file import open_input
from healthner.formats.registry import XLSX, get_format_by_suffix
from healthner.formats.rows import HeaderMatcher, ReadContext
from healthner.formats.table_writer import format_cell
from healthner.formats.xlsx import read_xlsx
from healthner.text.normalization import normalize_column_name


def read_lookup_table(
    path: Path, encoding: str | None, columns: Mapping[str, Sequence[str]], required_roles: Sequence[str], hint: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line, and its cell for each role of `columns`, which lists the names that a role may have.

    A missing cell is an empty string. `hint` is the next step for a table that lacks one of `required_roles`.
    """
    names = {role: list(map(normalize_column_name, candidates)) for role, candidates in columns.items()}

    def is_header(cells: Sequence[str]) -> bool:
        return all(set(map(normalize_column_name, cells)).intersection(names[role]) for role in required_roles)

    read_table = read_xlsx if get_format_by_suffix(path) is XLSX else read_delimited
    with open_input(path, encoding) as file:
        for line, row in read_table(file, ReadContext(HeaderMatcher(is_header, hint))):
            if isinstance(row, InvalidRowError):
                raise InvalidRowError(row.problem, path, line)
            cells = {normalize_column_name(column): format_cell(cell).strip() for column, cell in row.items()}
            yield line, {role: next((cells[name] for name in names[role] if name in cells), "") for role in names}
