"""Recognition of the tool that wrote a file: once, from the keys of its first rows."""

from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import NamedTuple

from healthner.diagnostics import Diagnostics
from healthner.formats.cells import CellKind, classify_cell
from healthner.formats.columns import RECORD_COLUMNS, SPAN_NAMES, find_columns
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.tools import bluesky, doccano, label_studio, mastodon, prodigy, reddit, twitter
from healthner.records import Row
from healthner.text.normalization import normalize_column_name

# Converts one of the tool's rows to any number of plain rows, and counts those that it leaves out.
RowConverter = Callable[[Row], list[Row]]


class Conversion(NamedTuple):
    convert: RowConverter
    # Returns False for a row that is plain already.
    is_needed: Callable[[Row], bool] = lambda row: True


_NO_CONVERSION = Conversion(lambda row: [row], lambda row: False)


def select_conversion(
    sample: Sequence[Row], options: ReadOptions, policy: ValidationPolicy, diagnostics: Diagnostics
) -> Conversion:
    # healthner's output keeps the columns by which the tool that wrote its input is recognized.
    if sample and all(map(_is_own_row, sample)):
        return _NO_CONVERSION
    if label_studio.is_task_export(sample):
        return Conversion(partial(label_studio.flatten_task, policy=policy, diagnostics=diagnostics))
    if doccano.is_export_with_data_key(sample) and not options.text_column:
        return Conversion(doccano.rename_data_key)
    if twitter.is_twarc_csv(sample):
        return Conversion(twitter.convert_twarc_row)
    # These two differ from a plain table only in which labels are valid.
    if label_studio.is_flat_export(sample) and not policy.ignore_labels:
        return Conversion(
            partial(label_studio.convert_flat_row, task_ids=set(), policy=policy, diagnostics=diagnostics)
        )
    if prodigy.is_export(sample) and not policy.ignore_labels:
        return Conversion(partial(prodigy.convert_row, task_hashes=set(), diagnostics=diagnostics))
    if not options.text_column and not any(map(_has_own_text, sample)):
        for platform in (bluesky, mastodon, reddit):
            if any(map(platform.is_payload, sample)):
                return _create_platform_conversion(platform, diagnostics)
    # X's streams mix notices, pages and tweets, and most tweets have none of the keys that need conversion.
    keep_fields = normalize_column_name(options.text_column or "text") != "text"
    convert = partial(twitter.flatten_payload, diagnostics=diagnostics, keep_fields=keep_fields)
    return Conversion(convert, twitter.needs_flattening)


def _create_platform_conversion(platform: ModuleType, diagnostics: Diagnostics) -> Conversion:
    return Conversion(
        partial(platform.flatten_payload, diagnostics=diagnostics),
        lambda row: platform.is_payload(row) or platform.is_empty_page(row),
    )


def _has_own_text(row: Row) -> bool:
    """No text is derived for a row that has one, or that has spans, whose offsets refer to one of its columns."""
    keys = tuple(row)
    has_spans = any(classify_cell(row[key]) is CellKind.SPANS for key in find_columns(keys, SPAN_NAMES))
    return has_spans or any(classify_cell(row[key]) is not CellKind.MISSING for key in find_columns(keys, ("text",)))


def _is_own_row(row: Row) -> bool:
    if not row.keys() >= set(RECORD_COLUMNS):
        return False
    if (kind := classify_cell(row["entities"])) is CellKind.SPANS:
        return not label_studio.is_control(row["entities"])
    return kind is CellKind.EMPTY_LIST or (kind is CellKind.MISSING and tuple(row)[:3] == RECORD_COLUMNS)
