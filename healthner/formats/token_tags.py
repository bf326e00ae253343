"""Rows that have a list of tokens, and a tag for each."""

from collections.abc import Sequence
from itertools import accumulate

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidRowError
from healthner.formats.cells import parse_list_cell
from healthner.records import Span
from healthner.text.tag_schemes import Scheme, add_default_label, detect_scheme, is_tag, is_well_formed, iter_tag_spans


def parse_tokens(cell: object, tweet_id: str) -> list[str]:
    tokens = parse_list_cell(cell)
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise InvalidRowError(f"the tokens of tweet {tweet_id} are not a list of strings.\nCorrect the row.")
    return tokens


def is_token_list(cell: object) -> bool:
    if not (isinstance(cell, list) or (isinstance(cell, str) and cell.startswith(("['", '["')))):
        return False
    try:
        parse_tokens(cell, "")
    except InvalidRowError:
        return False
    return True


def list_joined_starts(tokens: Sequence[str]) -> list[int]:
    """Return the offset of each token in `" ".join(tokens)`."""
    return list(accumulate((len(token) + 1 for token in tokens), initial=0))[:-1]


def locate_tokens(tokens: Sequence[str], text: str) -> list[int] | None:
    """Return the offset of each token in `text`, or None unless `text` consists of `tokens` and whitespace."""
    starts, end = [], 0
    for token in tokens:
        if (start := text.find(token, end)) < 0 or text[end:start].strip():
            return None
        starts.append(start)
        end = start + len(token)
    return None if text[end:].strip() else starts


def parse_token_tags(
    tokens: Sequence[str],
    starts: Sequence[int],
    cell: object,
    scheme: Scheme | None,
    is_strict: bool,
    diagnostics: Diagnostics,
) -> list[Span]:
    """`starts` are the offsets of `tokens`. With `is_strict`, a malformed tag sequence yields no span."""
    if not isinstance(items := parse_list_cell(cell), list) or len(items) != len(tokens):
        raise InvalidRowError(f"the row has {len(tokens)} tokens but not as many tags.\nGive one tag for each token.")
    tags = [add_default_label(item) if isinstance(item, str) else item for item in items]
    for tag in tags:
        if not isinstance(tag, str) or not is_tag(tag):
            raise InvalidRowError(f"{tag!r} is not a tag such as O or B-Disease.\nWrite tags by name, with a prefix.")
    scheme = scheme or detect_scheme([tags])
    spans = []
    for first, stop, label in iter_tag_spans(tags):
        if not is_well_formed(tags[first:stop], scheme):
            diagnostics[Diagnostic.MALFORMED_TAGS_SKIPPED if is_strict else Diagnostic.MALFORMED_TAGS_READ] += 1
            if is_strict:
                continue
        if not "".join(tokens[first:stop]).strip() or not (label := label.strip()):
            raise InvalidRowError(f"the tag {tags[first]!r} has an empty token or label.\nCorrect the row.")
        spans.append(Span(starts[first], starts[stop - 1] + len(tokens[stop - 1]), label))
    return spans
