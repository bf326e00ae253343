"""An append-only file of replies, so that an interrupted run repeats no request."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import orjson

from healthner.augmentation.llm.reasoning import remove_reasoning
from healthner.formats.json_values import to_json_line
from healthner.storage.manifest import FORMAT_VERSION, check_format_version
from healthner.storage.serialization import deserialize_value, map_to_key, serialize_value

CACHE_FILE = "cache.jsonl"


@dataclass(frozen=True)
class Reply:
    text: str
    is_truncated: bool = map_to_key("cut_off", default=False)
    prompt_tokens: int = 0
    completion_tokens: int = 0


def has_answer(reply: Reply) -> bool:
    return bool(remove_reasoning(reply.text).strip())


class ReplyCache:
    """A reply with no answer is never a hit."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self.replies: dict[str, Reply] = {}
        content = path.read_bytes() if path.exists() else b""
        # An interruption may have truncated the last line.
        self._missing_newline = b"\n" if content and not content.endswith(b"\n") else b""
        for line in content.splitlines():
            with suppress(orjson.JSONDecodeError):
                row = orjson.loads(line)
                check_format_version(path, row["format_version"])
                if has_answer(reply := deserialize_value(Reply, row)):
                    self.replies[row["key"]] = reply

    def add(self, key: str, reply: Reply) -> None:
        line = to_json_line({"format_version": FORMAT_VERSION, "key": key, **serialize_value(reply)})
        with self._lock, self._path.open("ab") as file:
            file.write(self._missing_newline + line)
            self._missing_newline = b""
            self.replies[key] = reply
