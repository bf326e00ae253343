"""LLM-EKA's second stage: a description and new entities for each label."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from healthner.augmentation.batch_verification import classify_term_batches
from healthner.augmentation.context import EntitiesByLabel, GenerationContext, Stage, Statistic
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import parse_terms
from healthner.augmentation.verification import classify_terms
from healthner.records import collect_mentions
from healthner.text.normalization import normalize_term

_EXAMPLES_PER_LIST, _MIN_LIST_COUNT = 2, 8
_EXAMPLES_PER_DESCRIPTION, _DESCRIPTION_VOTES = 12, 7


def generate_descriptions(context: GenerationContext) -> dict[str, str]:
    """Fill in each missing description by majority vote, since a label such as `medC` means nothing to an LLM."""
    descriptions = dict(context.descriptions)
    for label in (label for label in descriptions if not descriptions[label]):
        rngs = (context.create_rng(label, index) for index in range(_DESCRIPTION_VOTES))
        samples = (context.sample_gold_mentions(label, _EXAMPLES_PER_DESCRIPTION, rng) for rng in rngs)
        requests = [Request(context.prompts.render("describe", examples=", ".join(sample)), 8) for sample in samples]
        replies = context.client.send_requests(requests, Stage.DESCRIPTION)
        votes = Counter(name.lower() for reply in replies for name in parse_terms(reply)[:1])
        descriptions[label] = next(
            (name for name, _ in votes.most_common() if name not in descriptions.values()), label
        )
    return descriptions


def generate_entities(context: GenerationContext, labels: Sequence[str]) -> EntitiesByLabel:
    """Return the new entities of each of `labels`, by descending frequency in the LLM's lists.

    A list resembles its examples. For diversity, half of the first round's prompts have no examples, and the second
    round takes its examples from the first round's results.
    """
    options = context.options
    list_count = max(_MIN_LIST_COUNT, math.ceil(context.compute_entity_target() / options.entities_per_request))
    gold_keys = {normalize_term(mention) for mention, _ in collect_mentions(context.gold)}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, str] = {}
    verified_labels: dict[str, str | None] = {}
    entities: EntitiesByLabel = {}
    for sample_indices in (range(list_count // 2), range(list_count // 2, list_count)):
        samples = [(label, index) for label in labels for index in sample_indices]
        requests = [_build_list_request(context, label, index, entities.get(label)) for label, index in samples]
        for (label, _), reply in zip(
            samples, context.client.send_requests(requests, Stage.ENTITY_GENERATION), strict=True
        ):
            for key, term in {normalize_term(term): term for term in parse_terms(reply)}.items():
                if key not in gold_keys:
                    votes[spellings.setdefault(key, term)][label] += 1
        if options.second_opinion:
            classify = classify_term_batches if context.uses_json_schema else classify_terms
            verified_labels |= classify(context, [term for term in votes if term not in verified_labels])
        entities = {label: [] for label in labels}
        for term in sorted(votes, key=lambda term: -votes[term].total()):
            verified_label = verified_labels.get(term, votes[term].most_common(1)[0][0])
            if verified_label and verified_label in votes[term]:
                entities[verified_label].append(term)
    context.statistics[Statistic.UNVERIFIED_ENTITY] += len(votes) - sum(map(len, entities.values()))
    return entities


def _build_list_request(
    context: GenerationContext, label: str, sample_index: int, generated: list[str] | None
) -> Request:
    count, rng = context.options.entities_per_request, context.create_rng(label, sample_index)
    examples = [rng.choice(generated)] if generated else context.sample_gold_mentions(label, _EXAMPLES_PER_LIST, rng)
    messages = context.prompts.render(
        "common" if sample_index % 2 and not generated else "entities",
        description=context.descriptions[label],
        examples=", ".join(examples),
        count=count,
    )
    return Request(messages, 4 * count + 10, sample_index)
