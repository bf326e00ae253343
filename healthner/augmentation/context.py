"""The state that the stages of one generation run share."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from healthner.augmentation.llm.client import ChatClient
from healthner.augmentation.llm.parser import Rejection
from healthner.augmentation.llm.prompts import PromptTemplates
from healthner.augmentation.options import GenerationOptions
from healthner.records import Mention, Record, Span, collect_mentions

EntitiesByLabel = dict[str, list[str]]


class Stage(StrEnum):
    """The kinds of request, as progress bars and dry runs name them."""

    DESCRIPTION = "labels"
    ENTITY_GENERATION = "entities"
    TWEET_GENERATION = "tweets"
    MODERATION = "moderation"
    VERIFICATION = "entity verification"
    EXTRACTION = "entity extraction"


class Statistic(StrEnum):
    """Further counts of a run. report.json stores the values, under `notes`."""

    UNVERIFIED_ENTITY = "entities dropped on a second opinion"
    EXTRACTED_ENTITY = "entities found on rereading"
    FAILED_EXTRACTION = "tweets that were not reread"
    SURPLUS_TWEET = "usable tweets beyond --num_instances"
    UNREQUESTED_MENTION = "unasked mentions labelled"
    ADDED_MENTION = "mentions that verification added or corrected"
    MASKED_INSTANCE = "instances with masked spans"
    UNCONFIRMED_INSTANCE = "further instances with unconfirmed mentions"


class Draft(NamedTuple):
    """An instance before the verification of its labels."""

    record: Record
    # Whether the text was constructed with known offsets, so that it needs no verification.
    is_exact: bool = False
    # The entities that the LLM listed in its reply to a JSON schema.
    reported_spans: Sequence[Span] = ()


@dataclass(kw_only=True)
class GenerationContext:
    options: GenerationOptions
    gold: list[Record]
    # The description of each domain label.
    descriptions: dict[str, str]
    prompts: PromptTemplates
    client: ChatClient
    llm: str | None
    # Whether one request with a JSON schema returns a tweet and its entities.
    uses_json_schema: bool = False
    demonstrations: list[Record] = field(default_factory=list)
    rejections: Counter[Rejection] = field(default_factory=Counter)
    statistics: Counter[Statistic] = field(default_factory=Counter)

    def create_rng(self, *key: object) -> random.Random:
        """Seed by `key`, so that a rerun sends the same prompts. Changing a key invalidates existing LLM caches."""
        return random.Random(repr((self.options.seed, *key)))

    def compute_entity_target(self) -> float:
        """Return the entities to collect for each label: twice as many as the instances use, since some are lost."""
        return 2 * self.options.num_instances * self.options.entities_per_instance / len(self.descriptions)

    def format_rejections(self) -> str:
        """Join the rejection reasons and their counts, in descending order of count."""
        return ", ".join(f"{reason}: {count}" for reason, count in self.rejections.most_common())

    def list_gold_mentions(self, label: str) -> list[str]:
        """Return the mentions of `label`, sorted, and distinct when lower-cased."""
        mentions = {text for text, mention_label in collect_mentions(self.gold) if mention_label == label}
        return sorted({mention.lower(): mention for mention in sorted(mentions)}.values())

    def sample_gold_mentions(self, label: str, max_count: int, rng: random.Random) -> list[str]:
        return rng.sample(mentions := self.list_gold_mentions(label), min(len(mentions), max_count))

    def create_instance(self, index: int, text: str, spans: list[Span], provenance: Mapping[str, object]) -> Record:
        meta = {"method": self.options.method, "llm": self.llm, "entity": None, "demonstration_id": None, **provenance}
        return Record(f"{self.options.method}-{self.options.seed}-{index}", text, spans, meta)


def flatten_entities(entities: EntitiesByLabel) -> list[Mention]:
    return [(mention, label) for label, mentions in entities.items() for mention in mentions]


def format_mentions(mentions: list[Mention]) -> str:
    """Join the distinct texts of `mentions`, as prompts list them."""
    return "; ".join(dict.fromkeys(text for text, _ in mentions))
