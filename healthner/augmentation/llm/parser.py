"""Extraction of a tweet, or of a list of terms, from an LLM's free-form reply."""

import json
import re
from contextlib import suppress
from enum import Enum

from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.reasoning import remove_reasoning

_MARKUP = re.compile(r"```\w*|\*\*")
_REFUSAL = re.compile(
    r"\bas an ai\b|\blanguage model\b|\bmodelo de lenguaje\b"
    r"|^\W*((i'?m |i am )?sorry|i apologi[sz]e|lo siento|unfortunately)\b"
    r".{0,40}\b(can.?not|can't|unable|not able|no puedo)"
    r"|^\W*(i can.?not|i can't|i won't|i'?m (unable|not able) to|no puedo) "
    r"(help|assist|comply|fulfil|provide|generate|create|write|ayudar|generar|crear|escribir|proporcionar)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"^\W*((sure|certainly|of course|okay|ok|claro|por supuesto)\b[^\n:]{0,12}[!,.]\s*)?"
    r"((here(?:'s| is| are| you go)|aquí (tienes|está|va))\b[^\n:]{0,160}"
    r"|(new |rewritten |nuevo )?(tweet|tuit)( \d+)?|terms):\s*"
    r"|^\W*(sure|certainly|of course|okay|claro|por supuesto)\b[^\n]{0,12}[!.:]\s*\n",
    re.IGNORECASE,
)
_POSTAMBLE = re.compile(
    r"\n\s*\(?(note|nota|explanation|this tweet|terms|i hope|let me know|feel free)\b.*", re.I | re.S
)
_LIST_MARKER = re.compile(r"(?:^|\n)\s*(?:\d{1,3}[.)]|[-*•])\s+")
_COMPLETE_SENTENCES = re.compile(r".*[.!?](?=\s)", re.DOTALL)
_QUOTED_TWEET = re.compile(r'["“]([^"“”]+)["”]((\s+#\w+)*)')
_MAX_TWEET_LENGTH, _MIN_TWEET_WORDS = 600, 3
_MAX_TERM_WORDS = 5
# Far above any usable answer. It bounds the time of the regular expressions.
_MAX_CONTENT_LENGTH = 20_000


class Rejection(Enum):
    """Why a generated tweet is unusable. report.json stores the values."""

    NO_REPLY = "no reply"
    REFUSAL = "refusal"
    EMPTY = "empty"
    TRUNCATED = "cut off"
    TOO_LONG = "too long"
    NOT_A_TWEET = "not a tweet"
    ENTITY_MISSING = "entity missing"
    NO_NEW_ENTITY = "no new entity"
    COPY = "copy of the demonstration"
    DUPLICATE = "duplicate"
    INVALID_JSON = "invalid JSON"
    ABUSE = "abuse"
    SELF_HARM = "self-harm"

    def __str__(self) -> str:
        return self.value


def _extract_content(reply: Reply | None) -> str | Rejection:
    if reply is None:
        return Rejection.NO_REPLY
    text = _MARKUP.sub("", remove_reasoning(reply.text)).strip()[:_MAX_CONTENT_LENGTH]
    if _REFUSAL.search(text.replace("’", "'")):
        return Rejection.REFUSAL
    return _PREAMBLE.sub("", text.replace("ere’s", "ere's"), count=1).strip() or Rejection.EMPTY


def parse_tweet(reply: Reply | None) -> str | Rejection:
    if isinstance(content := _extract_content(reply), Rejection):
        return content
    tweet = _POSTAMBLE.sub("", content)
    if _LIST_MARKER.match(tweet):
        tweet = _LIST_MARKER.split(tweet)[1]
    tweet = tweet.split("\n\n")[0]
    if reply and reply.is_truncated and content.endswith(tweet):
        if not (sentences := _COMPLETE_SENTENCES.match(tweet)):
            return Rejection.TRUNCATED
        tweet = sentences[0].lstrip('"“')
    tweet = match[1] + match[2] if (match := _QUOTED_TWEET.fullmatch(tweet.strip())) else tweet.strip()
    if len(tweet) > _MAX_TWEET_LENGTH:
        return Rejection.TOO_LONG
    return Rejection.NOT_A_TWEET if len(tweet.split()) < _MIN_TWEET_WORDS or tweet.endswith(":") else tweet


def parse_json_object(reply: Reply | None) -> dict[str, object] | Rejection:
    if reply is None:
        return Rejection.NO_REPLY
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(remove_reasoning(reply.text), strict=False), dict):
            return value
    if isinstance(content := _extract_content(reply), Rejection):
        return content
    return Rejection.TRUNCATED if reply.is_truncated else Rejection.INVALID_JSON


def is_answered(reply: Reply | None) -> bool:
    """Return whether an empty `parse_terms` means that there are no terms, and not that the request failed."""
    if reply is None or isinstance(_extract_content(reply), Rejection):
        return False
    return not reply.is_truncated or bool(parse_terms(reply))


def _list_json_terms(value: object) -> list[str]:
    """An object gives all its lists or, if it has none, its first value, as in {"term": "flu", "type": "disease"}."""
    if isinstance(value, dict):
        value = [item for item in value.values() if isinstance(item, list)] or list(value.values())[:1]
    if isinstance(value, list):
        return [term for item in value for term in _list_json_terms(item)]
    return [value] if isinstance(value, str) else []


def parse_terms(reply: Reply | None) -> list[str]:
    """Parse a delimited, numbered, bulleted or JSON list, and skip the items that cannot be terms."""
    if isinstance(content := _extract_content(reply), Rejection):
        return []
    items = re.split(r"[\n;,]", re.sub(r"\([^)\n]*\)", "", _LIST_MARKER.sub("\n", content)))
    with suppress(ValueError, RecursionError):
        if not isinstance(value := json.loads(content), str):
            items = _list_json_terms(value)
    if reply and reply.is_truncated:
        del items[-1:]
    items = [re.split(r": | [-–—] ", item)[0] for item in items if not item.rstrip().endswith(":")]
    items = [re.sub(r"^(and|or|y) ", "", item.strip(" \t\r.#\"'“”[]*")) for item in items]
    return [
        item
        for item in items
        if len(item) > 1 and len(item.split()) <= _MAX_TERM_WORDS and any(map(str.isalpha, item))
        if item.lower() not in ("none", "etc", "ninguno")
    ]
