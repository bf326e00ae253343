"""The summary of a generation run, which is saved as report.json."""

from collections import Counter
from dataclasses import dataclass
from typing import TypedDict

from healthner.augmentation.context import GenerationContext, Statistic
from healthner.augmentation.llm.parser import Rejection
from healthner.storage.serialization import map_to_key


class RequestCounts(TypedDict):
    sent: int
    cached: int
    failed: int


class TokenCounts(TypedDict):
    prompt: int
    completion: int


@dataclass(frozen=True, kw_only=True)
class GenerationReport:
    method: str
    llm: str | None
    target_count: int = map_to_key("wanted")
    accepted_count: int = map_to_key("accepted")
    # By descending count.
    rejections: dict[Rejection, int] = map_to_key("rejected")
    statistics: Counter[Statistic] = map_to_key("notes")
    requests: RequestCounts
    tokens: TokenCounts
    reached_max_requests: bool


def create_report(context: GenerationContext, accepted_count: int) -> GenerationReport:
    usage = context.client.usage
    return GenerationReport(
        method=context.options.method,
        llm=context.llm,
        target_count=context.options.num_instances,
        accepted_count=accepted_count,
        rejections=dict((+context.rejections).most_common()),
        statistics=+context.statistics,
        requests=RequestCounts(sent=usage.sent_count, cached=usage.cached_count, failed=usage.failed_count),
        tokens=TokenCounts(prompt=usage.prompt_tokens, completion=usage.completion_tokens),
        reached_max_requests=usage.reached_max_requests,
    )
