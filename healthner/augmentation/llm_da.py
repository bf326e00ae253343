"""The method `da`: LLM-DA, which alternates context rewriting, entity replacement, both, and spelling noise."""

import random
from dataclasses import replace
from functools import partial

from healthner.augmentation.candidates import MAX_TWEET_TOKENS, Candidate, generate_examples, request_texts
from healthner.augmentation.context import Draft, GenerationContext, Stage, format_mentions
from healthner.augmentation.llm.cache import Reply
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import Rejection, parse_terms
from healthner.records import Record, Span, collect_mentions
from healthner.text.normalization import normalize_term
from healthner.text.perturbation import replace_mentions

# The paper's four dimensions: length (2 strategies), vocabulary (5), clauses (1) and style (6).
REWRITE_STRATEGIES = (
    "so that it is longer",
    "so that it is shorter",
    *(f"with more {words}" for words in ("advanced words", "adverbs", "adjectives", "prepositions", "conjunctions")),
    "with a subordinate clause",
    *(
        f"in the style of {style}"
        for style in ("a news report", "everyday speech", "a magazine", "a novel", "an encyclopedia", "a film review")
    ),
)
_KINDS = ("context", "entity", "both", "noise")


def generate_da_instances(context: GenerationContext) -> list[Draft]:
    return generate_examples(context, partial(_create_candidates, context), [])


def _create_candidates(context: GenerationContext, indices: range) -> list[Candidate]:
    kinds = {index: _KINDS[index % len(_KINDS)] for index in indices}
    sources = {index: context.create_rng("demonstration", index).choice(context.demonstrations) for index in indices}
    replaced = _replace_entities(context, {i: sources[i] for i in indices if kinds[i] in ("entity", "both")})
    candidates, rewrites, requests = [], [], []
    for index, kind in kinds.items():
        record = replaced.get(index, sources[index])
        candidate = Candidate(
            sources[index], [], is_rewrite=True, is_from_llm=kind != "noise", provenance={"kind": kind}
        )
        candidates.append(candidate)
        if isinstance(record, Rejection):
            candidate.text = record
            continue
        candidate.required_entities = collect_mentions([record])
        if kind == "noise":
            record = _add_typos(record, context.create_rng("noise", index))
        if kind in ("entity", "noise"):
            candidate.text, candidate.spans = record.text_or_empty, record.spans
            continue
        strategy = candidate.provenance["strategy"] = REWRITE_STRATEGIES[index // 2 % len(REWRITE_STRATEGIES)]
        entities, text = format_mentions(candidate.required_entities), record.text_or_empty.strip()
        messages = context.prompts.render("rewrite", strategy=strategy, entities=entities, demonstration=text)
        rewrites.append(candidate)
        requests.append(Request(messages, 2 * MAX_TWEET_TOKENS, index))
    request_texts(context, rewrites, requests)
    return candidates


def _replace_entities(context: GenerationContext, records: dict[int, Record]) -> dict[int, Record | Rejection]:
    """Replace one entity of each record with the LLM's suggestion. The keys are candidate indices."""
    spans = {index: context.create_rng("replace", index).choice(record.spans) for index, record in records.items()}
    requests = [
        Request(
            context.prompts.render(
                "replace",
                description=context.descriptions.get(span.label, span.label),
                entity=records[index].get_mention(span),
                demonstration=records[index].text_or_empty.strip(),
            ),
            max_tokens=16,
            sample_index=index,
        )
        for index, span in spans.items()
    ]
    replies = context.client.send_requests(requests, Stage.ENTITY_GENERATION)
    return {i: _apply_replacement(records[i], spans[i], reply) for i, reply in zip(spans, replies, strict=True)}


def _apply_replacement(record: Record, target: Span, reply: Reply | None) -> Record | Rejection:
    """Replace every occurrence of the mention at `target`."""
    old_key, new_mention = normalize_term(record.get_mention(target)), next(iter(parse_terms(reply)), "")
    if normalize_term(new_mention) in ("", old_key):
        return Rejection.NO_NEW_ENTITY
    return replace_mentions(
        record, lambda span: (new_mention, span.label) if normalize_term(record.get_mention(span)) == old_key else None
    )


def _add_typos(record: Record, rng: random.Random) -> Record:
    """Transpose two adjacent letters inside a few words, which preserves all offsets."""
    text, characters = record.text_or_empty, list(record.text_or_empty)
    boundaries = {offset for span in record.spans for offset in (span.start, span.end)}
    offsets = [i for i in range(2, len(text) - 1) if text[i - 2 : i + 2].isalpha() and i not in boundaries]
    for offset in rng.sample(offsets, min(len(offsets), 1 + len(offsets) // 30)):
        characters[offset - 1], characters[offset] = characters[offset], characters[offset - 1]
    return replace(record, text="".join(characters))
