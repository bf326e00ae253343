"""Reddit's data: the posts and comments of dumps and of tables, and the listings of its API."""

from collections.abc import Iterator

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.formats.columns import REDDIT_POST_NAMES, find_columns
from healthner.records import Row

_REMOVED_TEXTS = frozenset({"[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]"})
# The normalized names of fields that show that a `body` is a Reddit comment's.
_COMMENT_NAMES = ("subreddit", "linkid", "createdutc")
# The API's kinds of listings, comments, posts, and placeholders for further comments.
_KINDS = ("Listing", "t1", "t3", "more")


def is_payload(row: Row) -> bool:
    keys = tuple(row)
    is_comment = find_columns(keys, ("body",)) and find_columns(keys, _COMMENT_NAMES)
    return bool(is_comment or find_columns(keys, REDDIT_POST_NAMES)) or _is_wrapper(row)


def is_empty_page(row: Row) -> bool:
    """An empty listing is a payload."""
    return False


def flatten_payload(payload: Row, diagnostics: Diagnostics) -> list[Row]:
    """Return a row for each post and comment that has a text."""
    items = list(_iter_items(payload))
    rows = [row for row in map(_flatten_item, items) if row["text"]]
    diagnostics[Diagnostic.NO_POST] += len(items) - len(rows)
    return rows


def _is_wrapper(value: object) -> bool:
    return isinstance(value, dict) and value.get("kind") in _KINDS and isinstance(value.get("data"), dict)


def _iter_items(payload: Row) -> Iterator[Row]:
    item = payload["data"] if _is_wrapper(payload) else payload
    if payload.get("kind") == "Listing":
        for child in item["children"]:
            yield from _iter_items(child)
    elif _is_wrapper(item.get("replies")):
        yield {key: value for key, value in item.items() if key != "replies"}
        yield from _iter_items(item["replies"])
    else:
        yield item


def _flatten_item(item: Row) -> Row:
    """A post's text is its title and its body. In a table of both kinds, a comment's row may repeat its post's."""
    original = parents[0] if isinstance(parents := item.get("crosspost_parent_list"), list) and parents else {}
    is_repost = bool(original or item.get("crosspost_parent"))
    title, body = _get_field(item, "title"), _get_field(item, "body")
    is_comment = body and (_get_field(item, "parentid") or not title)
    parts = [body] if is_comment else [title, _get_field(item, "selftext") or _get_field(original, "selftext") or body]
    text = "\n\n".join(part for part in parts if part and part.strip() not in _REMOVED_TEXTS)
    row = {key: value for key, value in item.items() if not (is_comment and key == "body")}
    return row | {"text": text, "platform": "Reddit", "repost": is_repost}


def _get_field(item: Row, name: str) -> str:
    """A spreadsheet stores a title such as 2021 as a number, and pandas stores an empty cell as NaN."""
    value = next((item[key] for key in find_columns(tuple(item), (name,))), None)
    return "" if value is None or value != value else str(value)
