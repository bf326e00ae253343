"""Separation of a reasoning model's answer from its reasoning."""

import re
from typing import Any

_OPENING_TAG = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]")
_CLOSING_TAG = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]")


def remove_reasoning(text: str) -> str:
    """Some chat templates put the opening tag into the prompt, and a truncated reply has no closing tag."""
    return _OPENING_TAG.split(_CLOSING_TAG.split(text)[-1])[0]


def has_reasoning(message: Any, usage: Any) -> bool:
    """Servers return reasoning in a field, only as a token count, or inside the content."""
    text, details = message.content or "", getattr(usage, "completion_tokens_details", None)
    has_field = any(getattr(message, name, None) for name in ("reasoning", "reasoning_content"))
    return has_field or bool(getattr(details, "reasoning_tokens", 0)) or remove_reasoning(text) != text
