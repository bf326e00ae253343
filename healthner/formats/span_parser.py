"""Parsing of one row's spans, in the notation of any annotation tool, and their validation against the text."""

from dataclasses import replace
from typing import Any

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidRowError
from healthner.formats.offsets import OffsetMap, OffsetUnit
from healthner.formats.rows import MAX_TEXT_LENGTH
from healthner.records import ENRICHMENT_KEYS, OPTIONAL_SPAN_FIELDS, REQUIRED_SPAN_FIELDS, Row, Span

_SPAN_FIELDS = frozenset({*REQUIRED_SPAN_FIELDS, *OPTIONAL_SPAN_FIELDS})
_ENRICHMENT_KEY_SET = frozenset(ENRICHMENT_KEYS)
# The keys that other tools use for each required field.
_ALTERNATIVE_KEYS = (("start", "start_offset"), ("end", "end_offset"), ("label", "type"), ("label", "entity_group"))
_SCORE_TYPES, _MENTION_TYPES = (float, int, type(None)), (str, type(None))


def _make_span_error(problem: str) -> InvalidRowError:
    return InvalidRowError(f"{problem}\nCorrect the row, or run `healthner check` to list every invalid row.")


def parse_exact_spans(items: Any, text: str) -> list[Span] | None:
    """A shortcut for `align_spans(parse_spans(items))`, for spans as healthner writes them. Others give None."""
    spans, previous_start = [], -1
    try:
        for item in items:
            start, end, label, key_count = item["start"], item["end"], item["label"], len(item)
            mention, stated_mention, score, extra = text[start:end], None, None, None
            if key_count > 3:
                extra = item.copy()
                del extra["start"], extra["end"], extra["label"]
                stated_mention, score = extra.pop("text", None), extra.pop("score", None)
                if stated_mention not in (mention, None) or not (score is None or type(score) is float):
                    return None
                if extra and (not _ENRICHMENT_KEY_SET.issuperset(extra) or None in extra.values()):
                    return None
            is_range = type(start) is type(end) is int and previous_start < start < end <= len(text)
            if not (is_range and mention == mention.strip() and label == label.strip() != ""):
                return None
            spans.append(Span(start, end, label, stated_mention, score, extra=extra or None))
            previous_start = start
    except (AttributeError, KeyError, TypeError):
        return None
    return spans


def parse_spans(items: object, tweet_id: str) -> list[Span]:
    """Return the spans of `items`, with their offsets as stated."""
    if not isinstance(items, list):
        raise _make_span_error(f"the entities of tweet {tweet_id} are not a list.")
    spans: list[Span] = []
    for item in items:
        try:
            spans += _parse_item(item, tweet_id)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            problem = f"an entity of tweet {tweet_id} lacks an integer `start` or `end`, or a `label`."
            if isinstance(item, dict) and item.keys() >= {"entity", "index"}:
                raise InvalidRowError(f"{problem}\nGive the `transformers` pipeline an aggregation_strategy.") from None
            raise _make_span_error(problem) from None
    return spans


def _parse_item(item: Any, tweet_id: str) -> list[Span]:
    """Return one span for each label of `item`."""
    if isinstance(item, Span):
        item = item.to_dict()
    if isinstance(item, (list, tuple)):  # doccano, spaCy
        item = dict(zip(REQUIRED_SPAN_FIELDS, item, strict=True))
    labels = extra = None
    if not _SPAN_FIELDS.issuperset(item):
        item = _rename_alternative_keys(item)
        labels = item.pop("labels") if isinstance(item.get("labels"), list) else None
        extra = {key: value for key, value in item.items() if key not in _SPAN_FIELDS} or None
    start, end = item["start"], item["end"]
    if type(start) is not int or type(end) is not int:
        start, end = _parse_integer(start), _parse_integer(end)
    if not 0 <= start < end <= MAX_TEXT_LENGTH:
        raise _make_span_error(f"offsets {start}-{end} of tweet {tweet_id} cover no text.")
    if not isinstance(score := item.get("score"), _SCORE_TYPES):
        item = item | {"score": _parse_score(score, tweet_id)}
    if not isinstance(item.get("text"), _MENTION_TYPES):
        item = item | {"text": str(item["text"])}
    spans = []
    for label in labels or (item["label"],):
        if not label.strip():
            raise ValueError
        spans.append(Span(start, end, label.strip(), *map(item.get, OPTIONAL_SPAN_FIELDS), extra=extra))
    return spans


def _rename_alternative_keys(item: Row) -> Row:
    """Also drop null values, which Parquet gives for the keys that only other spans have."""
    item = {key: value for key, value in item.items() if value is not None}
    for name, key in _ALTERNATIVE_KEYS:
        if name not in item and key in item:
            item[name] = item.pop(key)
    return item


def _parse_score(value: Any, tweet_id: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise _make_span_error(f"the score {value!r} in tweet {tweet_id} is not a number.") from None


def _parse_integer(value: Any) -> int:
    if int(value) != float(value):
        raise ValueError
    return int(value)


def align_spans(
    spans: list[Span],
    text: str | None,
    tweet_id: str,
    diagnostics: Diagnostics,
    unit: OffsetUnit = OffsetUnit.CODE_POINT,
) -> list[Span]:
    """Return the distinct `spans`, sorted, in code points and trimmed. `unit` applies where no mention is stated."""
    aligned: list[Span] = []
    offset_map, is_sorted, previous_start = None, True, -1
    for span in spans:
        if text is not None:
            mention = text[span.start : span.end]
            is_exact = mention == span.text or (span.text is None and unit is OffsetUnit.CODE_POINT)
            if not is_exact or span.end > len(text) or mention != mention.strip():
                offset_map = offset_map or OffsetMap(text)
                span = _trim_span(
                    _convert_span(span, offset_map, unit, tweet_id, diagnostics), text, tweet_id, diagnostics
                )
        is_sorted &= previous_start < span.start
        previous_start = span.start
        aligned.append(span)
    if is_sorted:
        return aligned
    distinct_spans = sorted(set(aligned))
    diagnostics[Diagnostic.DUPLICATE_SPAN] += len(aligned) - len(distinct_spans)
    return distinct_spans


def _convert_span(span: Span, offset_map: OffsetMap, unit: OffsetUnit, tweet_id: str, diagnostics: Diagnostics) -> Span:
    """For a span that states its mention, accept any unit in which the offsets cover that mention."""
    text, location = offset_map.text, f"offsets {span.start}-{span.end} of tweet {tweet_id}"
    for candidate in [unit] if span.text is None else OffsetUnit:
        offsets = offset_map.convert_range(span.start, span.end, candidate)
        if offsets and (span.text is None or _is_same_mention(text[slice(*offsets)], span.text)):
            if candidate.value and offsets != (span.start, span.end):
                diagnostics[candidate.value] += 1
            return replace(span, start=offsets[0], end=offsets[1])
    if span.text is not None:
        covered = text[span.start : span.end]
        raise _make_span_error(f'{location} cover "{covered[:200]}", but the row says "{span.text[:200]}".')
    if span.end <= len(text):
        raise _make_span_error(f"{location} do not fit its characters, counted as in the rest of the file.")
    hint = " They may count UTF-16 units." if span.end <= offset_map.utf16_offsets[-1] else ""
    raise _make_span_error(f"{location} exceed its {len(text)} characters.{hint}")


def _trim_span(span: Span, text: str, tweet_id: str, diagnostics: Diagnostics) -> Span:
    mention = text[span.start : span.end]
    if not (stripped := mention.strip()):
        raise _make_span_error(f"offsets {span.start}-{span.end} of tweet {tweet_id} cover only whitespace.")
    diagnostics[Diagnostic.TRIMMED_SPAN] += stripped != mention
    start = span.start + mention.index(stripped)
    return replace(span, start=start, end=start + len(stripped), text=span.text and stripped)


def _is_same_mention(mention: str, stated_mention: str) -> bool:
    # Line-based formats write a mention's line breaks as spaces, and Label Studio writes them as a literal \n.
    return mention.split() in (stated_mention.split(), stated_mention.replace("\\n", " ").split())
