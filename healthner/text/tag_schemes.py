"""All rules about tag prefixes: conversion between spans and tags, and valid tag sequences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.records import Span, remove_overlaps

# The character offsets of each word or subword.
Offsets = Sequence[tuple[int, int]]
Scheme = Literal["iob2", "iob1", "bioes", "bilou"]

# The prefixes of a span's first, inner, last and only token.
_PREFIXES = {"bioes": "BIES", "bilou": "BILU", "iob2": "BIIB", "iob1": "IIII"}
# The BIOES equivalent of each prefix of BILOU and BMES.
_BIOES_PREFIXES = {"L": "E", "U": "S", "M": "I"}
_ENTITY_PREFIXES = frozenset([*_PREFIXES["bioes"], *_BIOES_PREFIXES])
_DEFAULT_LABEL = "Entity"


def is_tag(text: str) -> bool:
    return text == "O" or (len(text) > 2 and text[0] in _ENTITY_PREFIXES and text[1] in "-_")


def add_default_label(tag: str) -> str:
    """A corpus with one entity type may have bare B and I tags."""
    return f"{tag}-{_DEFAULT_LABEL}" if tag in _ENTITY_PREFIXES else tag


def get_prefix(tag: str) -> str:
    """Return B, I, O, E or S."""
    return _BIOES_PREFIXES.get(tag[0], tag[0])


def list_tags(labels: Sequence[str], scheme: Scheme = "bioes") -> list[str]:
    """Return a model's tags in the order of its logits. `O` has index 0."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in dict.fromkeys(_PREFIXES[scheme]))]


def convert_to_iob2(tag: str) -> str:
    return tag if tag == "O" else _PREFIXES["iob2"][_PREFIXES["bioes"].index(get_prefix(tag))] + tag[1:]


def detect_scheme(sequences: Iterable[Sequence[str]]) -> Scheme:
    """BILOU is reported as BIOES. IOB1 uses B only between two spans of one label."""
    scheme: Scheme = "iob1"
    for tags in sequences:
        for previous_tag, tag in zip(["O", *tags], tags, strict=False):
            if tag == "O":
                continue
            if get_prefix(tag) in "ES":
                return "bioes"
            if tag[0] == "B" and previous_tag[2:] != tag[2:]:
                scheme = "iob2"
    return scheme


def can_start_sequence(tag: str, scheme: Scheme) -> bool:
    return scheme == "iob1" or get_prefix(tag) in "OBS"


def can_end_sequence(tag: str, scheme: Scheme) -> bool:
    return scheme in ("iob1", "iob2") or get_prefix(tag) in "OES"


def is_valid_transition(previous_tag: str, tag: str, scheme: Scheme) -> bool:
    if can_start_sequence(tag, scheme):
        return can_end_sequence(previous_tag, scheme)
    return can_continue_span(previous_tag, tag)


def can_continue_span(previous_tag: str, tag: str) -> bool:
    return get_prefix(previous_tag) in "BI" and get_prefix(tag) in "IE" and previous_tag[2:] == tag[2:]


def encode_spans(
    offsets: Offsets, spans: Sequence[Span], scheme: Scheme = "bioes", diagnostics: Diagnostics | None = None
) -> list[str]:
    """Tag each token that a span overlaps. Spans that the tags cannot express exactly are counted in `diagnostics`."""
    tags = ["O"] * len(offsets)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    first_prefix, inner_prefix, last_prefix, only_prefix = tuple(_PREFIXES[scheme])
    disjoint_spans = remove_overlaps(spans)
    if diagnostics is not None and len(disjoint_spans) < len(spans):
        diagnostics[Diagnostic.OVERLAPPING_SPAN] += len(spans) - len(disjoint_spans)
    next_untagged = 0
    for span in disjoint_spans:
        first, stop = max(bisect_right(ends, span.start), next_untagged), bisect_left(starts, span.end)
        if diagnostics is not None and (first >= stop or starts[first] != span.start or ends[stop - 1] != span.end):
            diagnostics[Diagnostic.MISALIGNED_SPAN] += 1
        if first >= stop:
            continue
        inner_count = stop - first - 2
        prefixes = only_prefix if inner_count < 0 else first_prefix + inner_prefix * inner_count + last_prefix
        if scheme == "iob1" and first and tags[first - 1][2:] == span.label:
            prefixes = "B" + prefixes[1:]
        tags[first:stop] = [f"{prefix}-{span.label}" for prefix in prefixes]
        next_untagged = stop
    return tags


def iter_tag_spans(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield (first token, exclusive last token, label) for each span. `tags` may be malformed, in any scheme."""
    first, label = 0, ""
    for index, tag in enumerate(tags):
        prefix = get_prefix(tag)
        if label and (prefix in "OBS" or tag[2:] != label):
            yield first, index, label
            label = ""
        if not label:
            first, label = index, tag[2:]
        if prefix in "ES":
            yield first, index + 1, label
            label = ""
    if label:
        yield first, len(tags), label


def is_well_formed(span_tags: Sequence[str], scheme: Scheme) -> bool:
    """`span_tags` are the tags of one span from `iter_tag_spans`."""
    return can_start_sequence(span_tags[0], scheme) and can_end_sequence(span_tags[-1], scheme)
