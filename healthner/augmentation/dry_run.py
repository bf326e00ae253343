"""A client that records requests without sending them, and a cost estimate from those requests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from healthner.augmentation.batch_verification import BATCH_SIZE, classify_term_batches
from healthner.augmentation.context import GenerationContext, Stage
from healthner.augmentation.labeling.lexicon import Lexicon
from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.client import Request, Usage
from healthner.augmentation.llm.prompts import Messages
from healthner.augmentation.safety_filter import screen_texts
from healthner.augmentation.verification import classify_terms, extract_entities

_CHARACTERS_PER_TOKEN = 4
_OVERHEAD_TOKENS_PER_MESSAGE = 5


class RecordingClient:
    def __init__(self) -> None:
        self.usage = Usage()
        self.requests_by_stage: dict[str, list[Request]] = {}

    def send_requests(self, requests: Sequence[Request], stage: str) -> list[Reply | None]:
        if requests:
            self.requests_by_stage.setdefault(stage, []).extend(requests)
        return [None] * len(requests)

    def send_probe(self, request: Request, is_cache_only: bool) -> Reply | None:
        return None


@dataclass(frozen=True)
class StageEstimate:
    """The estimated cost of one stage, without the retries for rejected tweets."""

    stage: str
    example_prompt: Messages
    request_count: int
    prompt_tokens: int
    max_completion_tokens: int


def estimate_stages(context: GenerationContext, client: RecordingClient) -> list[StageEstimate]:
    """Call it after a run with `client`. The stages that depend on replies are sized from `num_instances`."""
    options, instance_count = context.options, context.options.num_instances
    request_counts: dict[str, int] = {Stage.TWEET_GENERATION: instance_count}
    if context.uses_json_schema:
        screen_texts(context, [context.demonstrations[0].text_or_empty])
        request_counts[Stage.MODERATION] = instance_count
        if options.second_opinion:
            classify_term_batches(context, context.list_gold_mentions(context.demonstrations[0].spans[0].label))
            request_counts[Stage.VERIFICATION] = math.ceil(instance_count * options.entities_per_instance / BATCH_SIZE)
    elif options.method == "label" or (options.second_opinion and options.method != "swap"):
        demonstration = context.demonstrations[0]
        classify_terms(context, [demonstration.get_mention(demonstration.spans[0])])
        if options.method != "label":
            extract_entities(context, [demonstration.text_or_empty], Lexicon([], []))
            request_counts[Stage.EXTRACTION] = instance_count
        generated_entity_count = options.entities_per_instance if options.method == "eka" else 0
        request_counts[Stage.VERIFICATION] = instance_count * (1 + generated_entity_count)
    if options.method == "da":
        request_counts |= dict.fromkeys((Stage.TWEET_GENERATION, Stage.ENTITY_GENERATION), instance_count // 2)
    estimates = []
    for stage, requests in client.requests_by_stage.items():
        count = request_counts.get(stage, len(requests))
        mean_tokens = sum(map(_estimate_prompt_tokens, requests)) // len(requests)
        estimates.append(
            StageEstimate(str(stage), requests[0].messages, count, count * mean_tokens, count * requests[0].max_tokens)
        )
    return estimates


def _estimate_prompt_tokens(request: Request) -> int:
    return sum(len(m["content"]) // _CHARACTERS_PER_TOKEN + _OVERHEAD_TOKENS_PER_MESSAGE for m in request.messages)
