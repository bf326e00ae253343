"""The role of each column of one file, from the names and the content of its first rows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from healthner.errors import InvalidOptionError, InvalidRowError
from healthner.formats.cells import CellKind, classify_cell, parse_list_cell
from healthner.formats.columns import (
    DATE_NAMES,
    ID_NAMES,
    RECORD_COLUMNS,
    SPAN_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    TOKEN_NAMES,
    X_ID_NAMES,
    find_column,
    find_columns,
)
from healthner.formats.options import ReadOptions
from healthner.formats.token_tags import is_token_list
from healthner.records import Row
from healthner.text.normalization import normalize_column_name
from healthner.text.tag_schemes import add_default_label, is_tag


class Columns(NamedTuple):
    """The name of the column that has each role."""

    id: str | None
    text: str | None
    # The column to read if `text` is empty, as `full_text` is in a table that mixes long and short tweets.
    fallback_text: str | None
    spans: str | None
    tokens: str | None
    tags: str | None
    # Whether only the name of the id column shows that the ids are X's, and no other column has a date.
    is_dated_by_id: bool


class Layout:
    """A column that has no role passes through to `meta`."""

    def __init__(self, sample: Sequence[Row], options: ReadOptions, ignore_labels: bool) -> None:
        self._options, self._sample = options, sample
        self._keys = tuple(dict.fromkeys(key for row in sample for key in row))
        self._label_column = find_column(self._keys, options.label_column_name) if options.label_column_name else None
        span_candidates = [self._label_column] if self._label_column else find_columns(self._keys, SPAN_NAMES)
        kinds = {key: {classify_cell(row.get(key)) for row in sample} for key in span_candidates}
        # The columns that are known to contain spans, and those that are known not to. Any other has only empty cells.
        self.span_columns = {key for key in kinds if CellKind.SPANS in kinds[key]}
        self._unrelated_columns = {key for key in kinds if CellKind.OTHER in kinds[key]} - self.span_columns
        self._token_column = self._find_unnamed_token_column()
        self._tag_column = None if ignore_labels else self._find_tag_column()
        if self._label_column in self._unrelated_columns and not self._tag_column:
            raise InvalidOptionError(
                f"The column {self._label_column!r} contains neither spans nor one tag for each token.\n"
                "Name another with --label_column_name.",
                "label_column_name",
            )
        self.get_columns = lru_cache(maxsize=256)(self._assign_roles)

    def _find_unnamed_token_column(self) -> str | None:
        """Return the column where the text would be, if it has lists of tokens instead."""
        if name := self._options.text_column:
            text_key = find_column(self._keys, name)
        elif find_columns(self._keys, TOKEN_NAMES):
            return None
        else:
            text_key = next(iter(find_columns(self._keys, TEXT_NAMES)), None)
        key = text_key or ("" if name else next(iter(self._keys), ""))
        if not (cells := [row[key] for row in self._sample if row.get(key)]) or not all(map(is_token_list, cells)):
            return None
        # Without tags, a string is a text whatever it resembles, and a first column may list anything.
        has_tags = any(self._contains_tags(other, key, allow_integers=True) for other in self._keys if other != key)
        return key if has_tags or (text_key and isinstance(cells[0], list)) else None

    def _find_token_columns(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        return (self._token_column,) if self._token_column in keys else find_columns(keys, TOKEN_NAMES)

    def _find_tag_column(self) -> str | None:
        if not (token_columns := self._find_token_columns(self._keys)):
            return None
        for key in [self._label_column] if self._label_column else find_columns(self._keys, TAG_NAMES):
            if self._contains_tags(key, token_columns[0], allow_integers=True):
                return key
        if self._options.label_column_name:
            return None
        candidates = [key for key in self._keys if key not in token_columns]
        candidates = [key for key in candidates if self._contains_tags(key, token_columns[0], allow_integers=False)]
        if candidates[1:]:
            message = f"The columns {', '.join(candidates)} all contain tags.\nName one with --label_column_name."
            raise InvalidOptionError(message, "label_column_name")
        return next(iter(candidates), None)

    def _contains_tags(self, key: str, token_column: str, allow_integers: bool) -> bool:
        """Integers are tags without their names, which is an error and not a reason to ignore the column."""
        for row in self._sample:
            with suppress(InvalidRowError):
                if classify_cell(cell := row.get(key)) is CellKind.OTHER and str(cell).lstrip().startswith("["):
                    items, tokens = parse_list_cell(cell), parse_list_cell(row.get(token_column))
                    if isinstance(items, list) and isinstance(tokens, list) and len(items) == len(tokens):
                        if all(isinstance(item, str) and is_tag(add_default_label(item)) for item in items):
                            return True
                        if allow_integers and all(type(item) is int for item in items):
                            return True
        return False

    def _assign_roles(self, keys: tuple[str, ...]) -> Columns:
        def list_candidates(option_value: str | None, names: tuple[str, ...], own_name: str) -> Sequence[str | None]:
            if option_value:
                return [find_column(keys, option_value)]
            return [own_name] if is_own_output else find_columns(keys, names) or [None]

        # healthner's own tables may have further columns with any name, such as `full_text` or `tweet_id`.
        is_own_output = set(RECORD_COLUMNS) <= set(keys) and "entities" not in self._unrelated_columns
        id_column = list_candidates(self._options.id_column, ID_NAMES, "id")[0]
        text_columns = list_candidates(self._options.text_column, TEXT_NAMES, "text")
        text_columns = [None] if text_columns[0] == self._token_column else text_columns
        has_fallback = normalize_column_name(text_columns[0]) == TEXT_NAMES[0] and text_columns[1:]
        span_candidates = list_candidates(self._options.label_column_name, SPAN_NAMES, "entities")
        span_candidates = [key for key in span_candidates if key not in self._unrelated_columns]
        named_tags = () if self._options.label_column_name else find_columns(keys, TAG_NAMES[:1])
        token_columns = () if is_own_output and not self._tag_column else self._find_token_columns(keys)
        return Columns(
            id=id_column,
            text=text_columns[0],
            fallback_text=text_columns[1] if has_fallback else None,
            spans=min(span_candidates, key=lambda key: key not in self.span_columns, default=None),
            tokens=next(iter(token_columns), None),
            tags=next(iter(named_tags), self._tag_column if self._tag_column in keys else None),
            is_dated_by_id=normalize_column_name(id_column) in X_ID_NAMES and not find_columns(keys, DATE_NAMES),
        )
