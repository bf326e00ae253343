"""Bluesky's data: the JSON of its API, and the events of Jetstream."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.records import Row

_POST_COLLECTION = "app.bsky.feed.post"
# The keys that lead from a page, a feed item or a thread to its posts.
_CONTAINER_KEYS = ("posts", "feed", "records", "thread", "parent", "post", "replies")
_PAGE_KEYS = frozenset({*_CONTAINER_KEYS, "cursor", "hitsTotal", "threadgate"})
# Imported tweets keep their dates, so a post can be as old as X.
_MIN_YEAR = 2006
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def is_payload(row: Row) -> bool:
    return _is_event(row) or any(_is_post(post) for post, _ in _iter_items(row))


def is_empty_page(row: Row) -> bool:
    return _PAGE_KEYS.issuperset(row) and [] in row.values()


def flatten_payload(payload: Row, diagnostics: Diagnostics) -> list[Row]:
    """Return a row for each post. Likes, follows, deletions, blocked posts and the like are counted."""
    items = [(_convert_event(payload), None)] if _is_event(payload) else list(_iter_items(payload))
    rows = [_flatten_post(post, reason or {}) for post, reason in items if _is_post(post)]
    diagnostics[Diagnostic.NO_POST] += len(items) - len(rows)
    return rows


def _is_event(row: Row) -> bool:
    return "did" in row and "time_us" in row


def _is_post(item: Row) -> bool:
    uri = item.get("uri")
    return isinstance(uri, str) and f"/{_POST_COLLECTION}/" in uri and "text" in _get_record(item)


def _get_record(post: Row) -> Row:
    """A repository's listing has `value` where a view has `record`."""
    record = post.get("record") or post.get("value")
    return record if isinstance(record, dict) else {}


def _iter_items(value: Any, reason: Any = None) -> Iterator[tuple[Row, Any]]:
    """Yield each object that has a `uri`, with the reason for which a feed shows it."""
    if isinstance(value, list):
        for item in value:
            yield from _iter_items(item)
    elif isinstance(value, dict) and "uri" in value:
        yield value, reason
    elif isinstance(value, dict):
        for key in _CONTAINER_KEYS:
            yield from _iter_items(value.get(key), value.get("reason"))


def _convert_event(event: Row) -> Row:
    """Return the view of the record that `event` creates. The event of a repost does not contain the text."""
    commit = event.get("commit") or {}
    if commit.get("operation") != "create":
        return {}
    uri = f"at://{event['did']}/{commit['collection']}/{commit['rkey']}"
    indexed_at = (_EPOCH + timedelta(microseconds=event["time_us"])).isoformat()
    return {
        "uri": uri,
        "cid": commit.get("cid"),
        "did": event["did"],
        "record": commit["record"],
        "indexedAt": indexed_at,
    }


def _flatten_post(post: Row, reason: Row) -> Row:
    """A repost has the time at which it was reposted. The Python SDK spells the keys in snake case."""
    record, is_repost = _get_record(post), "by" in reason
    indexed_at = next(
        filter(None, (item.get(key) for item in (reason, post) for key in ("indexedAt", "indexed_at"))), None
    )
    created_at = record.get("createdAt") or record.get("created_at")
    # Under its own name, `labels` would be read as spans.
    row = {"moderation_labels" if key == "labels" else key: value for key, value in post.items()}
    return row | {
        "id": reason.get("uri") or post["uri"],
        "text": record["text"],
        "created_at": (indexed_at or created_at) if is_repost or not _is_plausible(created_at) else created_at,
        "platform": "Bluesky",
        "repost": is_repost,
    }


def _is_plausible(created_at: Any) -> bool:
    """The author's client sets `createdAt`, and the server accepts any value."""
    with suppress(TypeError, ValueError):
        timestamp = datetime.fromisoformat(created_at)
        return timestamp.year >= _MIN_YEAR and timestamp <= datetime.now(timestamp.tzinfo)
    return False
