"""The method `eka`: LLM-EKA's third stage, which generates a tweet from a demonstration and new entities."""

from healthner.augmentation.candidates import MAX_TWEET_TOKENS, Candidate, generate_examples, request_texts
from healthner.augmentation.context import Draft, EntitiesByLabel, GenerationContext, flatten_entities, format_mentions
from healthner.augmentation.demonstrations import extract_excerpt
from healthner.augmentation.llm.client import Request
from healthner.augmentation.structured_replies import StructuredTweetFormat
from healthner.records import collect_mentions

# The allowance for the JSON syntax, and for each label's key and entities.
_JSON_TOKENS, _JSON_TOKENS_PER_LABEL = 20, 20


def generate_eka_instances(context: GenerationContext, entities: EntitiesByLabel) -> list[Draft]:
    """Entities are assigned round-robin over the labels, and in list order within a label."""
    pools = {label: mentions or context.list_gold_mentions(label) for label, mentions in entities.items()}
    labels = [label for label in pools if pools[label]]
    demonstrations_by_label = {
        label: [record for record in context.demonstrations if any(span.label == label for span in record.spans)]
        for label in labels
    }
    entity_count = context.options.entities_per_instance

    def create_candidate(index: int) -> Candidate:
        required_entities = []
        for position in range(index * entity_count, (index + 1) * entity_count):
            pool = pools[label := labels[position % len(labels)]]
            required_entities.append((pool[position // len(labels) % len(pool)], label))
        demonstrations = demonstrations_by_label[required_entities[0][1]] or context.demonstrations
        demonstration = context.create_rng("demonstration", index).choice(demonstrations)
        return Candidate(extract_excerpt(demonstration), required_entities)

    def create_candidates(indices: range) -> list[Candidate]:
        candidates = list(map(create_candidate, indices))
        build_request = _build_structured_request if context.uses_json_schema else _build_request
        requests = [build_request(context, *pair) for pair in zip(candidates, indices, strict=True)]
        request_texts(context, candidates, requests)
        return candidates

    return generate_examples(context, create_candidates, flatten_entities(entities))


def _build_request(context: GenerationContext, candidate: Candidate, index: int) -> Request:
    messages = context.prompts.render(
        "instance",
        kinds=" or ".join(context.descriptions.values()),
        demonstration=candidate.demonstration.text_or_empty.strip(),
        demonstration_entities=format_mentions(collect_mentions([candidate.demonstration])),
        entities=format_mentions(candidate.required_entities),
    )
    return Request(messages, MAX_TWEET_TOKENS, index)


def _build_structured_request(context: GenerationContext, candidate: Candidate, index: int) -> Request:
    """With one example, a small LLM copies its empty lists. The other depends on it, to keep the prefixes few."""
    reply_format, entity_count = StructuredTweetFormat(context.descriptions), context.options.entities_per_instance
    demonstration = candidate.demonstration
    others = [record for record in context.demonstrations if record.id != demonstration.id]
    examples = [*map(extract_excerpt, context.create_rng("example", demonstration.id).sample(others, len(others[:1])))]
    shots = [
        {
            "entities": format_mentions(collect_mentions([record])[:entity_count]),
            "answer": reply_format.format_record(record),
        }
        for record in (*examples, demonstration)
    ]
    kinds, entities = " or ".join(context.descriptions.values()), format_mentions(candidate.required_entities)
    messages = context.prompts.render("structured_instance", shots, kinds=kinds, entities=entities)
    max_tokens = MAX_TWEET_TOKENS + _JSON_TOKENS + _JSON_TOKENS_PER_LABEL * len(context.descriptions)
    return Request(messages, max_tokens, index, reply_format.schema)
