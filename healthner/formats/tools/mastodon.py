"""Mastodon's data: the statuses of its API, as JSON or as the rows of a table, and its streaming events."""

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.formats.columns import find_columns, find_path, get_nested_value
from healthner.formats.json_values import parse_json
from healthner.records import Row
from healthner.text.html_text import extract_text

# The normalized names of fields that only a status has.
_STATUS_NAMES = ("spoilertext", "reblog", "reblogscount", "inreplytoaccountid", "mediaattachments")
# The keys of the statuses in a search result and in a thread.
_PAGE_KEYS = ("statuses", "ancestors", "descendants")


def is_payload(row: Row) -> bool:
    return _is_event(row) or any(map(_is_status, _list_statuses(row)))


def is_empty_page(row: Row) -> bool:
    return not _list_statuses(row)


def flatten_payload(payload: Row, diagnostics: Diagnostics) -> list[Row]:
    """Return a row for each status. Of a stream's events, only `update` is a new one."""
    if not _is_event(payload):
        return list(map(_flatten_status, _list_statuses(payload)))
    if payload["event"] != "update":
        diagnostics[Diagnostic.NO_POST] += 1
        return []
    status = payload["payload"]
    return [_flatten_status(parse_json(status, diagnostics) if isinstance(status, str) else status)]


def _is_event(row: Row) -> bool:
    return "event" in row and {"stream", "event", "payload"}.issuperset(row)


def _is_status(row: object) -> bool:
    if not isinstance(row, dict) or not find_columns(keys := tuple(row), ("content",)):
        return False
    account = row.get("account")
    return bool(find_columns(keys, _STATUS_NAMES)) or (isinstance(account, dict) and "acct" in account)


def _list_statuses(payload: Row) -> list[Row]:
    pages = [page for key in _PAGE_KEYS if isinstance(page := payload.get(key), list)]
    return [status for page in pages for status in page] if pages else [payload]


def _flatten_status(status: Row) -> Row:
    """A boost has its own id and date, and the text of the status in its `reblog`."""
    reblog_path = find_path(status, "reblog.content")
    reblog_content = reblog_path and get_nested_value(status, reblog_path)
    is_repost = bool(reblog_content) or isinstance(status.get("reblog"), dict)
    content = reblog_content or status[find_columns(tuple(status), ("content",))[0]]
    return status | {"text": extract_text(content or ""), "platform": "Mastodon", "repost": is_repost}
