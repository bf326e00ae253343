"""The `drop_columns` option."""

from collections.abc import Iterable, Iterator, Sequence

from healthner.errors import InvalidOptionError
from healthner.formats.columns import find_meta_path, remove_nested_value
from healthner.records import Record


def remove_columns(records: Iterable[Record], names: Sequence[str] | None) -> Iterable[Record]:
    """Each of `names` is a column, a dotted path, or the prefix of flattened columns such as `author.name`."""
    return _iter_filtered_records(records, names) if names else records


def _iter_filtered_records(records: Iterable[Record], names: Sequence[str]) -> Iterator[Record]:
    """A misspelt name would leave personal data in the output, so it is an error."""
    unmatched_names, column_names = dict.fromkeys(names), {}
    for record in records:
        if unmatched_names:
            column_names.update(dict.fromkeys(record.meta))
        for name in names:
            meta = {key: value for key, value in record.meta.items() if not key.startswith(f"{name}.")}
            is_matched = len(meta) < len(record.meta)
            if path := find_meta_path(meta, name):
                meta, is_matched = remove_nested_value(meta, path), True
            if is_matched:
                record.meta = meta
                unmatched_names.pop(name, None)
        yield record
    if unmatched_names:
        raise InvalidOptionError(
            f"No row has a column {', '.join(unmatched_names)} to drop; the id and the text are always kept.\n"
            f"Choose from: {', '.join(column_names) or 'none'}.",
            "drop_columns",
        )
