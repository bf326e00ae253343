import csv
import html
import json
from pathlib import Path

import pytest
import zstandard
from helpers import get_mentions, read_json, run_cli, write_file, write_rows
from hypothesis import given
from hypothesis import strategies as st

from healthner import count_mentions, read_records, tag_files
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidRowError
from healthner.text.html_text import extract_text

DID = "did:plc:example"
# 2025-03-01, 2025-03-02 and 2025-03-03, at noon in UTC.
SECONDS = (1740830400, 1740916800, 1741003200)
TIMES = tuple(f"2025-03-0{day}T12:00:00.000Z" for day in (1, 2, 3))


def create_post_view(key, text, created_at):
    return {
        "uri": f"at://{DID}/app.bsky.feed.post/{key}",
        "cid": "bafy",
        "author": {"did": DID, "handle": "a.example", "createdAt": "2023-01-01T00:00:00Z"},
        "record": {"$type": "app.bsky.feed.post", "text": text, "createdAt": created_at},
        "indexedAt": TIMES[2],
        "labels": [],
    }


def create_event(collection, record, operation="create"):
    commit = {"rev": "r", "operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": "k"}
    return {"did": DID, "time_us": SECONDS[2] * 10**6, "kind": "commit", "commit": commit | {"record": record}}


def create_status(number, content, reblog=None):
    account = {"id": "1", "acct": "a@example.org", "created_at": "2020-01-01T00:00:00.000Z"}
    status = {"id": f"11408700000000000{number}", "created_at": TIMES[number], "spoiler_text": "", "content": content}
    return status | {"account": account, "reblog": reblog, "tags": [{"name": "flu"}], "media_attachments": []}


def create_submission(number, title, selftext, **fields):
    return {"id": f"p{number}", "title": title, "selftext": selftext, "created_utc": SECONDS[number]} | fields


def create_comment(number, body, **fields):
    parents = {"link_id": "t3_p0", "parent_id": "t3_p0", "subreddit": "example"}
    return {"id": f"c{number}", "body": body, "created_utc": str(SECONDS[number])} | parents | fields


def create_listing(kind, *items):
    return {"kind": "Listing", "data": {"after": None, "children": [{"kind": kind, "data": item} for item in items]}}


FIRST_VIEW, SECOND_VIEW = create_post_view("a", "my asthma 😷", TIMES[0]), create_post_view("b", "fine", TIMES[1])
REPOST_REASON = {"$type": "app.bsky.feed.defs#reasonRepost", "by": {"did": "did:plc:other"}, "indexedAt": TIMES[1]}
PIN_REASON = {"$type": "app.bsky.feed.defs#reasonPin"}
BLUESKY_POSTS = [("my asthma 😷", 1, False), ("fine", 2, False)]
STATUS = create_status(
    0,
    '<p><span class="h-card"><a href="https://example.org/@b" class="u-url mention">@<span>b</span></a></span> my '
    'asthma &amp; I<br />are &lt;3</p><p><a href="https://example.org/tags/flu" rel="tag">#<span>flu</span></a></p>',
)
BOOST, STATUS_TEXT = create_status(1, "", STATUS), "@b my asthma & I\nare <3\n\n#flu"
MASTODON_POSTS = [(STATUS_TEXT, 1, False), (STATUS_TEXT, 2, True)]
SUBMISSION, SUBMISSION_TEXT = create_submission(0, "Help", "my asthma is back"), "Help\n\nmy asthma is back"
CROSSPOST = create_submission(2, "Help", "", crosspost_parent="t3_p0", crosspost_parent_list=[SUBMISSION])

# The rows of each export, the (text, day, is repost) of its posts, and the number of items that hold no text.
EXPORTS = {
    "bluesky posts": ([FIRST_VIEW, SECOND_VIEW], BLUESKY_POSTS, 0),
    "bluesky search": (
        [{"posts": [FIRST_VIEW], "cursor": "1"}, {"posts": [SECOND_VIEW]}, {"posts": []}],
        BLUESKY_POSTS,
        0,
    ),
    "bluesky feed": (
        [{"feed": [{"post": FIRST_VIEW, "reason": PIN_REASON, "reply": {"parent": SECOND_VIEW}}]}]
        + [{"post": FIRST_VIEW, "reason": REPOST_REASON}],
        [BLUESKY_POSTS[0], ("my asthma 😷", 2, True)],
        0,
    ),
    "bluesky thread": (
        [{"thread": {"post": FIRST_VIEW, "replies": [{"post": SECOND_VIEW}, {"uri": "at://x", "blocked": True}]}}],
        BLUESKY_POSTS,
        1,
    ),
    "bluesky repository": (
        [{"records": [{"uri": view["uri"], "value": view["record"]} for view in (FIRST_VIEW, SECOND_VIEW)]}],
        BLUESKY_POSTS,
        0,
    ),
    "jetstream": (
        [
            *[create_event("like", {"subject": {}})] * 30,
            {"did": DID, "time_us": 1, "kind": "identity", "identity": {}},
            create_event("post", FIRST_VIEW["record"]),
            create_event("post", None, "delete"),
            create_event("repost", {"subject": {"uri": FIRST_VIEW["uri"]}, "createdAt": TIMES[1]}),
            create_event("post", {"text": "backdated", "createdAt": "0001-01-01T00:00:00Z"}),
            create_event("post", {"text": "postdated", "createdAt": "2099-01-01T00:00:00Z"}),
        ],
        [BLUESKY_POSTS[0], ("backdated", 3, False), ("postdated", 3, False)],
        33,
    ),
    "mastodon statuses": ([STATUS, BOOST], MASTODON_POSTS, 0),
    "mastodon search": ([{"accounts": [], "statuses": [STATUS, BOOST]}, {"statuses": []}], MASTODON_POSTS, 0),
    "mastodon thread": ([{"ancestors": [STATUS], "descendants": [BOOST]}], MASTODON_POSTS, 0),
    "mastodon stream": (
        [{"event": "delete", "payload": "1"}, {"stream": ["public"], "event": "update", "payload": json.dumps(STATUS)}],
        MASTODON_POSTS[:1],
        1,
    ),
    "reddit posts": (
        [SUBMISSION, create_submission(1, "A link", "[removed]"), CROSSPOST],
        [(SUBMISSION_TEXT, 1, False), ("A link", 2, False), (SUBMISSION_TEXT, 3, True)],
        0,
    ),
    "reddit comments": ([create_comment(0, "[deleted]"), create_comment(1, "my asthma")], [("my asthma", 2, False)], 1),
    "reddit thread": (
        [
            create_listing("t3", SUBMISSION),
            create_listing(
                "t1", create_comment(1, "same", replies=create_listing("t1", create_comment(2, "ok", replies="")))
            ),
            create_listing("more", {"id": "m", "children": ["x"]}),
        ],
        [(SUBMISSION_TEXT, 1, False), ("same", 2, False), ("ok", 3, False)],
        1,
    ),
}


def list_days(tagged, **options):
    rows = count_mentions(tagged, by="day", **options).rows
    return sorted(day for day, count in {row.period.day: row.all_tweets for row in rows}.items() for _ in range(count))


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize("name", EXPORTS)
def test_export_is_tagged_and_counted(crf_model, name, suffix):
    rows, posts, skipped_count = EXPORTS[name]
    file = (
        write_rows("posts.jsonl", *rows) if suffix == "jsonl" else write_file("posts.json", json.dumps(rows, indent=1))
    )
    result = tag_files(crf_model, file, tagged := f"tagged.{suffix}")
    records = read_records(tagged)
    assert [record.text for record in records] == [text for text, _, _ in posts]
    assert all((("asthma", "Disease") in get_mentions(record)) == ("asthma" in record.text) for record in records)
    assert result.diagnostics[Diagnostic.NO_POST] == skipped_count
    assert list_days(tagged) == [day for _, day, _ in posts]
    assert list_days(tagged, no_retweets=True) == [day for _, day, is_repost in posts if not is_repost]


def test_ids_are_those_of_the_platform():
    rows = (FIRST_VIEW, create_event("post", FIRST_VIEW["record"]), BOOST, SUBMISSION)
    records = [read_records([row])[0] for row in rows]
    assert [record.id for record in records] == [
        FIRST_VIEW["uri"],
        f"at://{DID}/app.bsky.feed.post/k",
        BOOST["id"],
        "p0",
    ]
    assert [record.entities for record in records] == [None] * 4


@pytest.mark.parametrize("time_us", [10**30, "soon", None])
def test_malformed_event_is_an_invalid_row(time_us):
    event = create_event("post", FIRST_VIEW["record"])
    with pytest.raises(InvalidRowError, match="line 2"):
        read_records(write_rows("events.jsonl", event, event | {"time_us": time_us}))


def test_reddit_dump_needs_no_suffix_of_its_format():
    file = write_file("RS_2025-03.zst", zstandard.compress(json.dumps(SUBMISSION).encode()))
    run_cli("convert", file, "posts.json")
    assert read_json("posts.json")[0]["text"] == SUBMISSION_TEXT


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [["ID", "Title", "Selftext"], ["p0", "Help", "my asthma is back"], ["p1", "2021", ""]],
            [SUBMISSION_TEXT, "2021"],
        ),
        ([["id", "content", "reblog.content", "spoiler_text"], ["1", "", STATUS["content"], ""]], [STATUS_TEXT]),
    ],
)
def test_tables_are_recognized(rows, expected):
    with Path("posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert [record.text for record in read_records("posts.csv")] == expected


def test_text_is_not_derived_if_it_is_named_present_or_labelled():
    assert read_records([SUBMISSION], text_column="title")[0].text == "Help"
    assert read_records([FIRST_VIEW], text_column="record.text")[0].text == "my asthma 😷"
    assert read_records([SUBMISSION | {"text": "cleaned"}])[0].text == "cleaned"
    (record,) = read_records([create_status(0, "<p>flu</p>") | {"label": [[3, 6, "Disease"]]}])
    assert get_mentions(record) == [("flu", "Disease")]
    assert read_records([{"id": "1", "content": "a <b> tag"}])[0].text == "a <b> tag"


@given(st.lists(st.text("a<>&\"'é😷;#\n ").map(str.strip).filter(bool), max_size=4))
def test_escaped_paragraphs_are_restored(paragraphs):
    content = "".join(f"<p>{html.escape(paragraph).replace(chr(10), '<br />')}</p>" for paragraph in paragraphs)
    assert extract_text(content) == "\n\n".join(paragraphs)
