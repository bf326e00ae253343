"""Requests with a JSON schema, whose reply has a tweet and all of its entities."""

import json
from collections.abc import Mapping
from typing import Any

from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.client import ChatClient, Request
from healthner.augmentation.llm.completer import JsonSchema
from healthner.augmentation.llm.parser import Rejection, parse_json_object, parse_tweet
from healthner.records import Mention, Record, collect_mentions
from healthner.text.normalization import replace_surrogates

# The prompt names neither the key nor the value, so only a server that applies the schema returns them.
_PROBE_PROMPT, _PROBE_REPLY, _PROBE_TOKENS = "Reply in JSON.", {"probe": "healthner"}, 24


def build_object_schema(properties: Mapping[str, JsonSchema]) -> JsonSchema:
    """OpenAI's strict mode needs every property to be required, and no others to be allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def get_label_names(descriptions: Mapping[str, str]) -> dict[str, str]:
    """Return the name that each label has in a schema. Two labels may share a description."""
    is_distinct = len(set(descriptions.values())) == len(descriptions)
    return {label: text if is_distinct else f"{text} ({label})" for label, text in descriptions.items()}


def detect_schema_support(client: ChatClient, is_resumed: bool) -> bool:
    """Return whether the server obeys a JSON schema. Others reject `response_format`, or ignore it.

    A resumed run whose cache has no reply to the probe began with plain prompts. It keeps them, and so its replies.
    """
    schema = build_object_schema({key: {"type": "string", "enum": [value]} for key, value in _PROBE_REPLY.items()})
    request = Request([{"role": "user", "content": _PROBE_PROMPT}], _PROBE_TOKENS, schema=schema)
    return parse_json_object(client.send_probe(request, is_cache_only=is_resumed)) == _PROBE_REPLY


class StructuredTweetFormat:
    """`{"tweet": TEXT, "entities": {DESCRIPTION: [MENTION, ...], ...}}`, with a list for each label."""

    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self._keys = get_label_names(descriptions)
        mentions_schema = {"type": "array", "items": {"type": "string"}}
        entities_schema = build_object_schema(dict.fromkeys(self._keys.values(), mentions_schema))
        self.schema = build_object_schema({"tweet": {"type": "string"}, "entities": entities_schema})

    def format_record(self, record: Record) -> str:
        mentions = dict.fromkeys(collect_mentions([record]))
        entities = {key: [text for text, other in mentions if other == label] for label, key in self._keys.items()}
        return json.dumps({"tweet": record.text_or_empty.strip(), "entities": entities}, ensure_ascii=False)

    def parse_reply(self, reply: Reply | None) -> tuple[str | Rejection, list[Mention]]:
        """Return the tweet, and the entities that the LLM lists. Those may not occur in the tweet."""
        content: Any = parse_json_object(reply)
        if isinstance(content, Rejection):
            return content, []
        if not isinstance(content.get("tweet"), str) or not isinstance(entities := content.get("entities"), dict):
            return Rejection.INVALID_JSON, []
        lists = {label: entities[key] for label, key in self._keys.items() if isinstance(entities.get(key), list)}
        mentions = [(text, label) for label, texts in lists.items() for text in texts if isinstance(text, str)]
        return parse_tweet(Reply(replace_surrogates(content["tweet"]))), mentions
