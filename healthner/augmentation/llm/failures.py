"""Classification of an LLM server's errors: those that end a run, and those that concern one prompt."""

from typing import Any

_QUOTA_HINT = "The account has no quota or credit left. Add some, then run the same command; the replies are cached."
# The next step for each HTTP status that ends a run immediately.
_HINTS_BY_STATUS = {
    401: "Set OPENAI_API_KEY to a key for that server.",
    402: _QUOTA_HINT,
    403: "Set OPENAI_API_KEY to a key that may use that model.",
    404: "Check --llm, and the path of --base_url, which often ends in /v1.",
}
_QUOTA_CODE = "insufficient_quota"
_PROMPT_REJECTION_CODES = ("content_filter", "content_policy", "invalid_prompt", "context_length_exceeded")


class UnusableReplyError(Exception):
    """One prompt got no answer, although the server works."""


def disable_quota_retries(response: Any) -> None:
    """A response hook. The client retries every 429 as a rate limit, unless this header is set."""
    if response.status_code == 429 and _QUOTA_CODE.encode() in response.read():
        response.headers["x-should-retry"] = "false"


def _get_response_text(error: Exception) -> str:
    """The client's message has only the `message` of the response, and servers put the code in different fields."""
    return f"{error} {getattr(error, 'body', '')}"


def is_prompt_rejection(error: Exception) -> bool:
    return getattr(error, "status_code", None) == 400 and any(
        code in _get_response_text(error) for code in _PROMPT_REJECTION_CODES
    )


def is_parameter_rejection(error: Exception) -> bool:
    """Servers refuse a parameter that they lack with one of these statuses."""
    return getattr(error, "status_code", None) in (400, 422, 500, 501)


def get_fatal_hint(error: Exception) -> str | None:
    """Return the next step if no later request can succeed."""
    return (
        _QUOTA_HINT
        if _QUOTA_CODE in _get_response_text(error)
        else _HINTS_BY_STATUS.get(getattr(error, "status_code", 0))
    )


def get_hint(error: Exception) -> str:
    hints = {400: "Check the options that the server names.", 429: "Lower --concurrency, or wait."}
    hint = hints.get(getattr(error, "status_code", 0), "Check that the server is up.")
    return get_fatal_hint(error) or f"{hint} The replies so far are cached."


def describe_cause(error: Exception) -> str:
    """Return the error's class, status and code, without the server's message."""
    details = (getattr(error, name, None) for name in ("status_code", "code"))
    return " ".join(map(str, [type(error).__name__, *filter(None, details)]))
