"""LLM verification of several entities in one request, for a server that obeys a JSON schema."""

import json
from collections.abc import Sequence
from typing import TypeVar

from healthner.augmentation.context import GenerationContext, Stage
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import Rejection, parse_json_object
from healthner.augmentation.structured_replies import build_object_schema, get_label_names

ItemT = TypeVar("ItemT")

BATCH_SIZE, _SHOTS_PER_LABEL, _TOKENS_PER_TERM = 8, 3, 30
_NO_LABEL = "other"
_UNLABELLED_SHOTS = ("liver", "nurse")


def classify_term_batches(context: GenerationContext, terms: Sequence[str]) -> dict[str, str | None]:
    """Return each term's domain label, or None if it has none. A term that got no reply is omitted."""
    rng, names = context.create_rng("classify"), get_label_names(context.descriptions)
    labels = {name: label for label, name in names.items()}
    examples = [(term, _NO_LABEL) for term in _UNLABELLED_SHOTS] + [
        (term.lower(), name)
        for label, name in names.items()
        for term in context.sample_gold_mentions(label, _SHOTS_PER_LABEL, rng)
    ]
    shots = [
        {"terms": "; ".join(dict(batch)), "answer": json.dumps(dict(batch), ensure_ascii=False)}
        for batch in _split_into_batches(rng.sample(examples, len(examples)))
    ]
    choices, requests = list(dict.fromkeys([*labels, _NO_LABEL])), []
    # In a batch of one label, the LLM would repeat its previous answers.
    batches = _split_into_batches(rng.sample(list(terms), len(terms)))
    for batch in batches:
        variables = {"choices": "; ".join(choices), "terms": "; ".join(batch)}
        messages = context.prompts.render("structured_classify", shots, **variables)
        schema = build_object_schema({term: {"type": "string", "enum": choices} for term in batch})
        requests.append(Request(messages, _TOKENS_PER_TERM * len(batch), schema=schema))
    answers = map(parse_json_object, context.client.send_requests(requests, Stage.VERIFICATION))
    return {
        term: labels.get(str(answer[term]))
        for batch, answer in zip(batches, answers, strict=True)
        for term in batch
        if not isinstance(answer, Rejection) and term in answer
    }


def _split_into_batches(items: list[ItemT]) -> list[list[ItemT]]:
    return [items[start : start + BATCH_SIZE] for start in range(0, len(items), BATCH_SIZE)]
