"""Rejection sampling of generated tweets, and the labelling of those that are accepted."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import compress

from healthner.augmentation.context import Draft, GenerationContext, Stage, Statistic
from healthner.augmentation.labeling.lexicon import Lexicon, find_entities
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import Rejection, parse_tweet
from healthner.augmentation.safety_filter import screen_texts
from healthner.augmentation.structured_replies import StructuredTweetFormat
from healthner.augmentation.verification import build_extended_lexicon
from healthner.errors import GenerationError
from healthner.records import Mention, Record, Span
from healthner.text.normalization import fold_case_and_accents, normalize_term

MAX_TWEET_TOKENS = 60
# Generation stops if the acceptance rate is below the minimum after this many of the LLM's tweets.
_PROBE_SIZE, _MIN_ACCEPTANCE_RATE = 48, 0.05
_MAX_DEMONSTRATION_SIMILARITY = 0.8
# An LLM copies the handles of its demonstrations, and invents others that may be real people's.
_HANDLE = re.compile(r"(?<![\w@])@(?!user_*\b)\w+")


@dataclass
class Candidate:
    demonstration: Record
    required_entities: list[Mention]
    text: str | Rejection = ""
    # A rewrite may resemble its demonstration, and must contain all of `required_entities`, not just one.
    is_rewrite: bool = False
    # Set if the text was constructed with known offsets, so that it needs no labelling.
    spans: list[Span] | None = None
    # The entities that the LLM listed in its reply to a JSON schema.
    reported_entities: list[Mention] = field(default_factory=list)
    is_from_llm: bool = True
    provenance: dict[str, object] = field(default_factory=dict)


def request_texts(context: GenerationContext, candidates: Sequence[Candidate], requests: Sequence[Request]) -> None:
    """Set the `text` of each candidate from the reply to its request."""
    # Group the requests by demonstration, so that the server's prefix cache is effective.
    order = sorted(range(len(candidates)), key=lambda index: candidates[index].demonstration.id)
    replies = context.client.send_requests([requests[index] for index in order], Stage.TWEET_GENERATION)
    reply_format = StructuredTweetFormat(context.descriptions)
    for index, reply in zip(order, replies, strict=True):
        candidate = candidates[index]
        if requests[index].schema:
            candidate.text, candidate.reported_entities = reply_format.parse_reply(reply)
        else:
            candidate.text = parse_tweet(reply)
        if isinstance(candidate.text, str):
            candidate.text = _HANDLE.sub("@user", candidate.text)


def generate_examples(
    context: GenerationContext, create_candidates: Callable[[range], list[Candidate]], entities: list[Mention]
) -> list[Draft]:
    """`create_candidates` returns the candidates with the given indices, and must be deterministic."""
    accepted, attempt_count = _sample_candidates(context, create_candidates)
    if not accepted:
        reasons = context.format_rejections()
        is_limited = context.client.usage.reached_max_requests
        hint = "Raise --max_requests." if is_limited else "Read cache.jsonl, and try another --llm."
        raise GenerationError(f"{attempt_count} attempts gave no usable tweet ({reasons}).\n{hint}")
    target_count = context.options.num_instances
    context.statistics[Statistic.SURPLUS_TWEET] += max(0, len(accepted) - target_count)
    del accepted[target_count:]
    if context.options.second_opinion and not context.uses_json_schema:
        texts = [str(candidate.text) for _, candidate in accepted if candidate.spans is None]
        lexicon, failed_texts = build_extended_lexicon(context, texts, entities)
        # Further entities of such a tweet would be labelled O. At --max_requests, the user has accepted that.
        if not context.client.usage.reached_max_requests:
            context.rejections[Rejection.NO_REPLY] += len(failed_texts)
            accepted = [(index, candidate) for index, candidate in accepted if candidate.text not in failed_texts]
    else:
        lexicon = Lexicon(context.gold, entities)
    return [_annotate_candidate(context, index, candidate, lexicon) for index, candidate in accepted]


def _sample_candidates(
    context: GenerationContext, create_candidates: Callable[[range], list[Candidate]]
) -> tuple[list[tuple[int, Candidate]], int]:
    """Return the accepted candidates with their indices, and the number of attempts."""
    seen_texts = {normalize_term(record.text_or_empty) for record in context.gold}
    accepted: list[tuple[int, Candidate]] = []
    attempt_count = llm_count = llm_accepted_count = 0
    while (missing_count := context.options.num_instances - len(accepted)) > 0:
        if context.client.usage.reached_max_requests:
            break
        if llm_count >= _PROBE_SIZE and llm_accepted_count < _MIN_ACCEPTANCE_RATE * llm_count:
            return accepted if llm_accepted_count else [], attempt_count
        indices = range(
            attempt_count, attempt_count + _compute_round_size(missing_count, llm_count, llm_accepted_count)
        )
        valid = []
        for index, candidate in zip(indices, create_candidates(indices), strict=True):
            llm_count += candidate.is_from_llm
            if rejection := _validate_candidate(candidate, seen_texts):
                context.rejections[rejection] += 1
            else:
                valid.append((index, candidate))
        safe = list(compress(valid, screen_texts(context, [str(candidate.text) for _, candidate in valid])))
        accepted += safe
        llm_accepted_count += sum(candidate.is_from_llm for _, candidate in safe)
        attempt_count = indices.stop
    return accepted, attempt_count


def _compute_round_size(missing_count: int, llm_count: int, llm_accepted_count: int) -> int:
    if not llm_accepted_count:
        return min(max(missing_count, 8), _PROBE_SIZE)
    # Over-sample the final round by the observed acceptance rate.
    return math.ceil(missing_count * llm_count / llm_accepted_count) if missing_count < _PROBE_SIZE else missing_count


def _validate_candidate(candidate: Candidate, seen_texts: set[str]) -> Rejection | None:
    """On acceptance, add the text to `seen_texts`, and restrict `required_entities` to those that it contains."""
    if isinstance(text := candidate.text, Rejection):
        return text
    present = [entity for entity in candidate.required_entities if find_entities(text, [entity])]
    is_incomplete = not present or (candidate.is_rewrite and len(present) < len(candidate.required_entities))
    if candidate.spans is None and is_incomplete:
        return Rejection.ENTITY_MISSING
    words, demonstration_words = (
        fold_case_and_accents(t).split() for t in (text, candidate.demonstration.text_or_empty)
    )
    similarity = SequenceMatcher(None, words, demonstration_words, autojunk=False).ratio()
    if similarity == 1 or (similarity > _MAX_DEMONSTRATION_SIMILARITY and not candidate.is_rewrite):
        return Rejection.COPY
    if normalize_term(text) in seen_texts:
        return Rejection.DUPLICATE
    seen_texts.add(normalize_term(text))
    candidate.required_entities = present or candidate.required_entities
    return None


def _annotate_candidate(context: GenerationContext, index: int, candidate: Candidate, lexicon: Lexicon) -> Draft:
    text, required_entities = str(candidate.text), candidate.required_entities
    spans = lexicon.annotate(text, required_entities) if candidate.spans is None else candidate.spans
    context.statistics[Statistic.UNREQUESTED_MENTION] += max(
        0, len(spans) - len(find_entities(text, required_entities))
    )
    provenance = {
        "entity": required_entities[0][0],
        "demonstration_id": candidate.demonstration.id,
        **candidate.provenance,
    }
    record = context.create_instance(index, text, spans, provenance | ({} if candidate.is_from_llm else {"llm": None}))
    return Draft(record, candidate.spans is not None, find_entities(text, candidate.reported_entities))
