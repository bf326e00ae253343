"""The tokens that a reasoning model needs beyond its answer, since its reasoning counts against `max_tokens`."""

import threading

_INITIAL_REASONING_TOKENS, _GROWTH_FACTOR = 1024, 4
# Until a reply has ended, a truncated one may be reasoning with no opening tag. It is retried up to this allowance.
_MAX_PROBE_TOKENS = 4096


class TokenBudget:
    """All requests share one allowance, so that only the first few are sent twice."""

    def __init__(self, max_tokens: int) -> None:
        self._max_tokens, self._lock = max_tokens, threading.Lock()
        self._reasoning_tokens = 0
        # None until a reply shows it.
        self.is_reasoning_model: bool | None = None

    def get_limit(self, answer_tokens: int) -> int:
        return min(answer_tokens + self._reasoning_tokens, self._max_tokens)

    def reserve_reasoning_tokens(self, token_count: int) -> None:
        with self._lock:
            self.is_reasoning_model = True
            self._reasoning_tokens = max(self._reasoning_tokens, token_count, _INITIAL_REASONING_TOKENS)

    def mark_not_reasoning(self) -> None:
        with self._lock:
            self.is_reasoning_model = bool(self.is_reasoning_model)

    def compute_retry_limit(self, answer_tokens: int, exhausted_limit: int) -> int | None:
        """Return a larger limit than `exhausted_limit`, or None if there is none to try."""
        allowance = max(_INITIAL_REASONING_TOKENS, (exhausted_limit - answer_tokens) * _GROWTH_FACTOR)
        if self.is_reasoning_model:
            self.reserve_reasoning_tokens(allowance)
        elif self.is_reasoning_model is False or allowance > _MAX_PROBE_TOKENS:
            return None
        limit = min(answer_tokens + allowance, self._max_tokens)
        return limit if limit > exhausted_limit else None
