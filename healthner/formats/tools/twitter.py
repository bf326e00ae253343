"""X's data: the JSON of API versions 1.1 and 2, an account's archive, and the output of twarc and twarc-csv."""

from collections.abc import Sequence
from typing import Any

from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.formats.columns import DATE_NAMES, X_ID_NAMES, find_columns
from healthner.records import Record, Row

_NOTICE_KEYS = frozenset({"delete", "limit", "errors", "meta", "status_withheld", "scrub_geo", "__twarc"})
# X's API now says "post" where older dumps say "tweet".
_EXTENDED_KEYS = ("note_post", "note_tweet", "extended_tweet")
_REFERENCE_KEYS = ("referenced_posts", "referenced_tweets")
_TWEET_KEYS = frozenset({*_EXTENDED_KEYS, *_REFERENCE_KEYS, "retweeted_status", "id_str"})
_PAGE_KEYS = frozenset({"data", "includes", "meta", "errors", "matching_rules", "__twarc"})
_PAYLOAD_KEYS = _TWEET_KEYS | {"data", "statuses", "tweet"}
_TWARC_RETWEET_COLUMN = "referenced_tweets.retweeted.id"
# The normalized names of columns that only data from X has.
_X_COLUMN_NAMES = (
    *X_ID_NAMES, "edithistorytweetids", "edithistorypostids", "referencedtweets", "referencedposts", "retweet",
    "referencedtweetsretweetedid", "isretweet", "retweetcount", "publicmetrics",
)  # fmt: skip


def needs_flattening(row: Row) -> bool:
    """Return False if `row` is not X's, or is a tweet that needs no conversion."""
    return not _PAYLOAD_KEYS.isdisjoint(row) or (_NOTICE_KEYS.issuperset(row) and bool(row))


def flatten_payload(payload: Row, diagnostics: Diagnostics, keep_fields: bool) -> list[Row]:
    """Return the rows of one JSON object: none for a stream notice, many for a page. Other objects pass through.

    A stream mixes these kinds, so each object is inspected. With `keep_fields`, a tweet's fields are not merged.
    """
    tweets, included_tweets = [payload], {}
    if _PAGE_KEYS.issuperset(payload) and isinstance(data := payload.get("data"), dict | list):
        includes = payload.get("includes") or {}
        included_tweets = {tweet["id"]: tweet for key in ("posts", "tweets") for tweet in includes.get(key, ())}
        diagnostics[Diagnostic.X_API_MISSING_TWEET] += len(payload.get("errors", ()))
        tweets = [_mark_id(tweet) for tweet in (data if isinstance(data, list) else [data])]
    elif isinstance(payload.get("statuses"), list) and "text" not in payload:
        tweets = payload["statuses"]
    elif _NOTICE_KEYS.issuperset(payload):
        diagnostics[Diagnostic.X_API_NOTICE] += 1
        return []
    elif len(payload) == 1 and isinstance(payload.get("tweet"), dict):
        tweets = [payload["tweet"]]
    return [dict(tweet) if keep_fields else _flatten_tweet(tweet, included_tweets) for tweet in tweets]


def _mark_id(tweet: Row) -> Row:
    """The id is the only date of a tweet with the default fields, so record that it is X's."""
    is_unmarked = not find_columns(tuple(tweet), (*DATE_NAMES, *_X_COLUMN_NAMES)) and "id" in tweet
    return tweet | {"platform": "X"} if is_unmarked else tweet


def _flatten_tweet(tweet: Row, included_tweets: dict[str, Row]) -> Row:
    # In a CSV file, these columns are strings. A list of `entities` is labels, whose offsets index `text` as it is.
    is_nested = any(isinstance(tweet.get(key), dict | list) for key in (*_TWEET_KEYS, "entities"))
    if _TWEET_KEYS.isdisjoint(tweet.keys()) or not is_nested or isinstance(tweet.get("entities"), list):
        return tweet
    if not isinstance(text := _get_full_text(tweet), str):
        return tweet
    original = tweet.get("retweeted_status")
    for reference in (reference for key in _REFERENCE_KEYS for reference in tweet.get(key) or ()):
        if reference.get("type") in ("retweeted", "reposted"):
            original = included_tweets.get(reference.get("id"), reference)
    row = {key: value for key, value in tweet.items() if key not in ("full_text", *_EXTENDED_KEYS)}
    if not isinstance(original, dict):
        return row | {"text": text}
    # The `text` of a retweet is truncated to 140 characters.
    if original_text := _get_full_text(original):
        text = f"{text.partition(': ')[0]}: {original_text}" if text.startswith("RT @") else original_text
    row.pop("retweeted_status", None)
    return row | {"text": text, "retweet": True}


def _get_full_text(tweet: Row) -> Any:
    extended: Row = next((tweet[key] for key in _EXTENDED_KEYS if tweet.get(key)), {})
    return extended.get("text") or extended.get("full_text") or tweet.get("full_text") or tweet.get("text")


def is_twarc_csv(sample: Sequence[Row]) -> bool:
    return any(_TWARC_RETWEET_COLUMN in row or "__twarc.version" in row for row in sample)


def convert_twarc_row(row: Row) -> list[Row]:
    r"""twarc-csv writes a line break as a literal \n."""
    return [row | {"text": row["text"].replace("\\n", "\n")} if isinstance(row.get("text"), str) else row]


def has_x_columns(record: Record) -> bool:
    is_marked = str(record.meta.get("platform")).lower() in ("x", "twitter")
    return is_marked or bool(find_columns(tuple(record.meta), _X_COLUMN_NAMES))


def is_retweet(record: Record) -> bool:
    flags = (
        record.meta[key] for key in find_columns(tuple(record.meta), ("retweet", "isretweet", "repost", "isrepost"))
    )
    return (
        record.text_or_empty.startswith("RT @")
        or bool(record.meta.get(_TWARC_RETWEET_COLUMN))
        or any(str(flag).strip().lower() in ("true", "1", "1.0", "yes") for flag in flags)
    )
