"""Concurrent, cached requests to an OpenAI-compatible server."""

import logging
import os
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Protocol

from healthner.augmentation.llm.cache import Reply, ReplyCache, has_answer
from healthner.augmentation.llm.completer import Completer, JsonSchema
from healthner.augmentation.llm.failures import (
    UnusableReplyError,
    describe_cause,
    disable_quota_retries,
    get_fatal_hint,
    get_hint,
    is_parameter_rejection,
    is_prompt_rejection,
)
from healthner.augmentation.llm.prompts import Messages
from healthner.errors import InvalidOptionError, LlmError, get_first_line
from healthner.progress import create_progress_bar
from healthner.storage.fingerprints import compute_digest

if TYPE_CHECKING:
    from tqdm import tqdm

logger = logging.getLogger(__name__)

_MAX_RETRIES = 4
_MAX_CONSECUTIVE_FAILURES = 20


@dataclass(kw_only=True)
class ClientOptions:
    help_heading = "the LLM"

    llm: Annotated[str | None, "the model's name on the server"] = None
    base_url: Annotated[str | None, "the URL of an OpenAI-compatible server (default: OPENAI_BASE_URL)"] = None
    temperature: Annotated[float | None, "the temperature for entities and tweets (default: the server's)"] = None
    max_tokens: Annotated[int, "the limit up to which a reply's token budget grows, for a reasoning model"] = 16_384
    reasoning_effort: Annotated[str | None, "such as none, low or high (default: the server's)"] = None
    concurrency: Annotated[int, "the maximum number of concurrent requests"] = 16
    timeout: Annotated[float, "the timeout of one attempt at a request, in seconds"] = 600
    max_requests: Annotated[int | None, "stop after sending this many; cached replies do not count"] = None


@dataclass(frozen=True)
class Request:
    messages: Messages
    max_tokens: int
    # Distinguishes the samples of one prompt. None marks a deterministic request, which is sent at temperature 0.
    sample_index: int | None = None
    schema: JsonSchema | None = None


@dataclass
class Usage:
    sent_count: int = 0
    cached_count: int = 0
    failed_count: int = 0
    # The usable replies, whether they were sent or cached.
    reply_count: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reached_max_requests: bool = False


class ChatClient(Protocol):
    usage: Usage

    def send_requests(self, requests: Sequence[Request], stage: str) -> list[Reply | None]:
        """A reply is None if its request failed after all retries, or would exceed `max_requests`."""

    def send_probe(self, request: Request, is_cache_only: bool) -> Reply | None:
        """Send a request that the server may not support. Its rejection is no failure, and returns None."""


class OpenAiClient:
    def __init__(self, options: ClientOptions, cache: ReplyCache) -> None:
        import openai

        # Without a URL the library would default to OpenAI, and tweets go only to a server that the user names.
        url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        if not url or not options.llm:
            raise InvalidOptionError(
                "No LLM is given.\nPass --llm and --base_url, such as http://localhost:11434/v1 for Ollama "
                "or https://api.openai.com/v1.",
                "llm" if url else "base_url",
            )
        self._options, self._cache = options, cache
        self._api_key = os.environ.get("OPENAI_API_KEY") or "no-key-given"
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._api_key,
            timeout=options.timeout,
            max_retries=_MAX_RETRIES,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [disable_quota_retries]}),
        )
        self._completer = Completer(
            self._client, options.llm, options.max_tokens, options.reasoning_effort, self._reserve_request
        )
        self._lock = threading.Lock()
        self._logged_failures: set[str] = set()
        self._has_succeeded = False
        self._consecutive_failures = 0
        self.usage = Usage()

    def send_requests(self, requests: Sequence[Request], stage: str) -> list[Reply | None]:
        keys = list(map(self._compute_cache_key, requests))
        requests_by_key = dict(zip(keys, requests, strict=True))
        pending = deque((key, request) for key, request in requests_by_key.items() if key not in self._cache.replies)
        self.usage.cached_count += len(requests_by_key) - len(pending)
        empty_replies: dict[str, Reply] = {}
        with create_progress_bar(not pending, total=len(pending), desc=stage, unit="request") as progress:
            # Requests are sent one at a time until one succeeds, so that an invalid key or model name costs only one.
            while pending and not self._has_succeeded:
                empty_replies |= self._send_concurrently([pending.popleft()], progress)
            empty_replies |= self._send_concurrently(pending, progress)
        self._count_replies(requests_by_key)
        return [self._cache.replies.get(key) or empty_replies.get(key) for key in keys]

    def send_probe(self, request: Request, is_cache_only: bool) -> Reply | None:
        import openai

        if (key := self._compute_cache_key(request)) in self._cache.replies:
            self.usage.cached_count += 1
        elif not is_cache_only:
            try:
                self._send_request(key, request)
            except (openai.OpenAIError, UnusableReplyError) as error:
                if not is_parameter_rejection(error):
                    self._handle_failure(error)
        self._count_replies([key])
        return self._cache.replies.get(key)

    def _count_replies(self, keys: Iterable[str]) -> None:
        for reply in filter(None, map(self._cache.replies.get, keys)):
            self.usage.reply_count += 1
            self.usage.prompt_tokens += reply.prompt_tokens
            self.usage.completion_tokens += reply.completion_tokens

    def _compute_cache_key(self, request: Request) -> str:
        optional = filter(None, (self._options.reasoning_effort, request.schema))
        return compute_digest(
            [self._options.llm, request.messages, request.sample_index, self._get_temperature(request), *optional]
        )

    def _get_temperature(self, request: Request) -> float | None:
        return 0 if request.sample_index is None else self._options.temperature

    def _send_concurrently(self, requests: Iterable[tuple[str, Request]], progress: "tqdm") -> dict[str, Reply]:
        """Return the empty replies by key. They are not cached."""
        import openai

        pool, empty_replies = ThreadPoolExecutor(self._options.concurrency), {}
        try:
            keys = {pool.submit(self._send_request, *item): item[0] for item in requests}
            for future in as_completed(keys):
                progress.update()
                try:
                    if (reply := future.result()) and not has_answer(reply):
                        empty_replies[keys[future]] = reply
                        raise UnusableReplyError("the reply is empty")
                    if reply:
                        self._has_succeeded, self._consecutive_failures = True, 0
                except (openai.OpenAIError, UnusableReplyError) as error:
                    self._handle_failure(error)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return empty_replies

    def _handle_failure(self, error: Exception) -> None:
        """Skip the request, or raise LlmError if later ones would fail too."""
        self.usage.failed_count += 1
        is_local = isinstance(error, UnusableReplyError) or is_prompt_rejection(error)
        # A rerun sends only the prompts that failed before, so those can all fail in a row.
        self._consecutive_failures += not (is_local and self._cache.replies)
        reason = get_first_line(error).replace(self._api_key, "[key]")
        is_persistent = self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES
        if get_fatal_hint(error) or is_persistent or not (is_local or self._has_succeeded):
            hint = "No prompt gets an answer: check the cause, or try another --llm." if is_local else get_hint(error)
            message = f"The request for {self._options.llm} to {self._client.base_url.host} failed: {reason}\n{hint}"
            raise LlmError(message, getattr(error, "status_code", None)) from None
        # A server's message may quote the prompt, which may contain a tweet.
        cause = reason if isinstance(error, UnusableReplyError) else describe_cause(error)
        if cause not in self._logged_failures:
            self._logged_failures.add(cause)
            logger.warning("Skipping the requests that fail with this cause: %s", cause)

    def _send_request(self, key: str, request: Request) -> Reply | None:
        temperature = self._get_temperature(request)
        reply = self._completer.complete(request.messages, request.max_tokens, temperature, request.schema)
        if reply and has_answer(reply):
            self._cache.add(key, reply)
        return reply

    def _reserve_request(self) -> bool:
        with self._lock:
            if self._options.max_requests is not None and self.usage.sent_count >= self._options.max_requests:
                self.usage.reached_max_requests = True
                return False
            self.usage.sent_count += 1
            return True
