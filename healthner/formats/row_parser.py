"""Validation of one file's plain rows, and their conversion to records."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidRowError
from healthner.formats.cells import CellKind, classify_cell, parse_list_cell
from healthner.formats.layout import Columns, Layout
from healthner.formats.offset_units import UnitSelector
from healthner.formats.offsets import OffsetUnit
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.rows import MAX_TEXT_LENGTH, SCHEME_KEY, parse_tweet_id
from healthner.formats.span_parser import align_spans, parse_exact_spans, parse_spans
from healthner.formats.token_tags import list_joined_starts, locate_tokens, parse_token_tags, parse_tokens
from healthner.formats.tools import doccano
from healthner.records import PRETOKENIZED, Record, Row, Span
from healthner.text.normalization import has_surrogates, replace_surrogates
from healthner.text.tag_schemes import Scheme

# The length of the ids that X has issued since 2010.
_MIN_X_ID_LENGTH = 16


class RowParser:
    def __init__(
        self,
        sample: Sequence[Row],
        options: ReadOptions,
        policy: ValidationPolicy,
        diagnostics: Diagnostics,
        trust_offsets: bool,
    ) -> None:
        """`sample` has the file's first rows. With `trust_offsets`, they count code points whatever they cover."""
        self._policy, self._diagnostics = policy, diagnostics
        self._layout = Layout(sample, options, policy.ignore_labels)
        is_doccano = options.input_format == "doccano"
        self._units = UnitSelector([OffsetUnit.UTF16] if is_doccano else doccano.list_offset_units(sample))
        self._units.is_undecided = not trust_offsets
        for row in () if policy.ignore_labels or trust_offsets else sample:
            columns = self._layout.get_columns(tuple(row))
            if columns.spans and isinstance(text := row.get(columns.text or ""), str) and doccano.UTF16_KEY not in row:
                with suppress(InvalidRowError):
                    self._units.add_sample_row(parse_spans(parse_list_cell(row[columns.spans]), ""), text)
        self._counts_code_points = self._units.unit is OffsetUnit.CODE_POINT

    def parse_row(self, row: Row, id_prefix: str, row_number: int) -> Record:
        """A row with no id gets `id_prefix` and `row_number`."""
        columns, meta = self._layout.get_columns(tuple(row)), row.copy()
        if type(tweet_id := meta.pop(columns.id or "", None)) is not str or not tweet_id.isdigit():
            tweet_id = parse_tweet_id(tweet_id) or f"{id_prefix}{row_number}"
        if columns.is_dated_by_id and columns.id and len(tweet_id) >= _MIN_X_ID_LENGTH:
            meta[columns.id] = tweet_id
        text = meta.pop(columns.text or "", None)
        if not text and columns.fallback_text and isinstance(meta[columns.fallback_text], str):
            text = meta.pop(columns.fallback_text)
        is_plain_text = type(text) is str and text.isascii() and len(text) <= MAX_TEXT_LENGTH
        if not is_plain_text and (text is not None or (self._policy.require_text and not columns.tokens)):
            text = self._parse_text(text, tweet_id, row)
        record = Record(tweet_id, text, None, meta)
        if columns.tokens and record.text is None:
            record.text = self._parse_text(" ".join(parse_tokens(row[columns.tokens], tweet_id)), tweet_id, row)
            meta[PRETOKENIZED] = True
        if columns.spans:
            self._read_spans(record, columns.spans)
        if columns.tokens:
            self._read_tags(record, columns)
        if record.entities is None and (record.text is None or self._policy.require_labels):
            self._check_unlabelled_record(record, row)
        if "meta" in meta:
            record.meta = _flatten_meta(meta)
        return record

    def _check_unlabelled_record(self, record: Record, row: Row) -> None:
        if self._policy.require_labels:
            raise InvalidRowError(
                f'tweet {record.id} has no "entities", so it is unlabelled.\nPass labelled tweets or the output of '
                "`healthner tag`, or name the labels with --label_column_name. A tweet with no mention has []."
            )
        if self._policy.require_text_or_labels:
            raise InvalidRowError(_describe_missing_text(record.id, row))

    def _parse_text(self, text: object, tweet_id: str, row: Row) -> str:
        if text is None:
            raise InvalidRowError(_describe_missing_text(tweet_id, row))
        if not isinstance(text, str):
            raise InvalidRowError(f"the text of tweet {tweet_id} is not a string.\nPut it in quotes.")
        if len(text) > MAX_TEXT_LENGTH:
            problem = f"tweet {tweet_id} has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}."
            raise InvalidRowError(f"{problem}\nSplit it.")
        if not text.isascii() and has_surrogates(text):
            self._diagnostics[Diagnostic.REPLACED_SURROGATE] += 1
            return replace_surrogates(text, "\ufffd")
        return text

    def _read_spans(self, record: Record, column: str) -> None:
        """Move the spans from `record.meta`. A cell that contains something else stays there."""
        meta, text, cell = record.meta, record.text, record.meta[column]
        is_span_column = column in self._layout.span_columns
        if self._policy.ignore_labels:
            if column == "entities" and (kind := classify_cell(cell)) is not CellKind.OTHER:
                self._diagnostics[Diagnostic.REPLACED_LABELS] += kind is CellKind.SPANS
                del meta[column]
            return
        if type(cell) is not list or not is_span_column:
            if (kind := classify_cell(cell)) is CellKind.MISSING and (is_span_column or column == "entities"):
                del meta[column]
            if kind is CellKind.MISSING or (kind is CellKind.OTHER and (isinstance(cell, dict) or not is_span_column)):
                return
            if text == "" and kind is CellKind.SPANS and not self._policy.require_text:
                record.text = text = None  # a table's cell cannot distinguish a missing text from an empty one
            cell = parse_list_cell(cell)
        del meta[column]
        is_marked = column == "label" and meta.pop(doccano.UTF16_KEY, None)
        is_exact = text and self._counts_code_points and not is_marked and type(cell) is list
        exact_spans = parse_exact_spans(cell, text or "") if is_exact else None
        spans = parse_spans(cell, record.id) if exact_spans is None else exact_spans
        if self._units.is_undecided and text and not text.isascii() and not is_marked:
            self._units.check_row(spans, text, record.id)
        if exact_spans is None:
            unit = OffsetUnit.UTF16 if is_marked else self._units.unit
            spans = align_spans(spans, text, record.id, self._diagnostics, unit)
        record.entities = spans

    def _read_tags(self, record: Record, columns: Columns) -> None:
        meta = record.meta
        # The tokens and tags of a CoNLL file are not columns of the user's.
        is_conll, scheme = SCHEME_KEY in meta, meta.pop(SCHEME_KEY, None)
        if self._policy.ignore_labels and not is_conll:
            return
        has_tags = classify_cell(meta.get(columns.tags or "")) is not CellKind.MISSING
        if not has_tags or record.entities is not None:
            return
        token_cell, tag_cell = meta.pop(columns.tokens or ""), meta.pop(columns.tags or "")
        if not self._policy.ignore_labels:
            record.entities = self._parse_tags(record, parse_tokens(token_cell, record.id), tag_cell, scheme)

    def _parse_tags(self, record: Record, tokens: list[str], cell: object, scheme: Scheme | None) -> list[Span]:
        """If the tokens are not those of the row's text, they replace it, and it moves to `meta`."""
        joined_text = " ".join(tokens)
        if record.text == joined_text or (starts := locate_tokens(tokens, record.text_or_empty)) is None:
            if record.text != joined_text:
                self._diagnostics[Diagnostic.TEXT_FROM_TOKENS] += 1
                record.meta["original_text"] = record.text
            record.text, record.meta[PRETOKENIZED] = self._parse_text(joined_text, record.id, {}), True
            starts = list_joined_starts(tokens)
        spans = parse_token_tags(tokens, starts, cell, scheme, self._policy.strict_tags, self._diagnostics)
        return align_spans(spans, record.text, record.id, self._diagnostics)


def _describe_missing_text(tweet_id: str, column_names: Iterable[str]) -> str:
    return (
        f"tweet {tweet_id} has no text among its columns ({', '.join(map(str, column_names))}).\n"
        "Add the text, or name its column with --text_column."
    )


def _flatten_meta(columns: Row) -> Row:
    """Merge a `meta` column that is an object, or a JSON object in a string, unless a key would be overwritten."""
    if len(columns) == 1 and type(columns["meta"]) is dict:
        return columns["meta"].copy()
    nested, others = columns["meta"], {key: value for key, value in columns.items() if key != "meta"}
    if isinstance(nested, str) and nested.startswith("{"):
        with suppress(InvalidRowError):
            nested = parse_list_cell(nested)
    if nested is None:
        return others
    is_mergeable = isinstance(nested, dict) and all(nested.get(key, value) == value for key, value in others.items())
    return others | nested if is_mergeable else columns
