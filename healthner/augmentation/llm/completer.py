"""One chat completion, with the parameters and the token limit that the server's model turns out to need."""

from collections.abc import Callable
from typing import Any

from healthner.augmentation.llm.budget import TokenBudget
from healthner.augmentation.llm.cache import Reply, has_answer
from healthner.augmentation.llm.failures import UnusableReplyError, is_prompt_rejection
from healthner.augmentation.llm.prompts import Messages
from healthner.augmentation.llm.reasoning import has_reasoning

# The initial allowance for OpenAI's reasoning models, which are recognized by their rejection of `max_tokens`.
_REASONING_TOKENS = 4000

JsonSchema = dict[str, Any]


class Completer:
    def __init__(
        self,
        client: Any,
        model: str,
        max_tokens: int,
        reasoning_effort: str | None,
        reserve_request: Callable[[], bool],
    ) -> None:
        """`reserve_request` is called before each request, and returns whether it may be sent."""
        self._client, self._max_tokens, self._reserve_request = client, max_tokens, reserve_request
        self._parameters = {"model": model} | ({"reasoning_effort": reasoning_effort} if reasoning_effort else {})
        self._budget = TokenBudget(max_tokens)
        self._unsupported_parameters: set[str] = set()

    def complete(
        self, messages: Messages, answer_tokens: int, temperature: float | None, schema: JsonSchema | None
    ) -> Reply | None:
        """Repeat the request with more tokens while reasoning uses them up. Return None if it may not be sent."""
        import openai

        budget, replies = self._budget, list[Reply]()
        prompt: dict[str, Any] = {"messages": messages}
        if schema:
            json_schema = {"name": "reply", "strict": True, "schema": schema}
            prompt["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        limit: int | None = budget.get_limit(answer_tokens)
        while limit is not None:
            if not self._reserve_request():
                return None
            try:
                reply, is_reasoning = self._create_completion(prompt, answer_tokens, limit, temperature)
            except openai.BadRequestError:
                if not replies:
                    raise
                break  # the larger limit exceeds the model's context
            replies.append(reply)
            if is_reasoning or (reply.is_truncated and not has_answer(reply)):
                budget.reserve_reasoning_tokens(limit - answer_tokens)
            limit = budget.compute_retry_limit(answer_tokens, limit) if reply.is_truncated else None
        return self._select_reply(replies)

    def _select_reply(self, replies: list[Reply]) -> Reply:
        """Without reasoning, the first reply is the one that has the requested length."""
        if not self._budget.is_reasoning_model:
            if has_answer(replies[0]):
                self._budget.mark_not_reasoning()
            return replies[0]
        if replies[-1].is_truncated:
            raise UnusableReplyError(
                f"reasoning used all the tokens that the server and --max_tokens {self._max_tokens} allow; "
                "raise that, or lower --reasoning_effort"
            )
        return replies[-1]

    def _create_completion(
        self, prompt: dict[str, Any], answer_tokens: int, limit: int, temperature: float | None
    ) -> tuple[Reply, bool]:
        """Return the reply, and whether the model reasoned."""
        import openai

        # Ollama supports only max_tokens. OpenAI's reasoning models reject it, and reject temperature.
        limit_name = "max_completion_tokens" if "max_tokens" in self._unsupported_parameters else "max_tokens"
        parameters: dict[str, Any] = {**self._parameters, **prompt, limit_name: limit}
        if temperature is not None and "temperature" not in self._unsupported_parameters:
            parameters["temperature"] = temperature
        try:
            response = self._client.chat.completions.create(**parameters)
        except openai.BadRequestError as error:
            # A limit that has been raised is rejected for its value, and not for its name.
            names = ("temperature", "max_tokens") if limit <= answer_tokens else ("temperature",)
            rejected = {name for name in names if name in parameters and name in str(error)}
            if not rejected or is_prompt_rejection(error):
                raise
            self._unsupported_parameters |= rejected
            if "max_tokens" in rejected:
                self._budget.reserve_reasoning_tokens(_REASONING_TOKENS)
            limit = max(limit, self._budget.get_limit(answer_tokens))
            return self._create_completion(prompt, answer_tokens, limit, temperature)
        except ValueError:
            response = None
        return _parse_response(response)


def _parse_response(response: Any) -> tuple[Reply, bool]:
    import openai

    if not getattr(response, "choices", None) or not getattr(response.choices[0], "message", None):
        raise openai.OpenAIError("the response is not a chat completion")
    choice, usage = response.choices[0], response.usage
    if choice.finish_reason == "content_filter":
        raise UnusableReplyError("the server's content filter stopped the reply")
    text = str(choice.message.content or "").encode(errors="replace").decode()
    token_counts = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
    return Reply(text, choice.finish_reason == "length", *token_counts), has_reasoning(choice.message, usage)
