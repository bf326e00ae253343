"""LLM verification of entity labels, and second-pass entity extraction."""

from collections.abc import Sequence

from healthner.augmentation.context import GenerationContext, Stage, Statistic, format_mentions
from healthner.augmentation.demonstrations import extract_excerpt
from healthner.augmentation.labeling.lexicon import Lexicon, find_entities
from healthner.augmentation.llm.cache import has_answer
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import is_answered, parse_terms
from healthner.records import Mention, collect_mentions
from healthner.text.normalization import normalize_term

_CLASSIFICATION_SHOTS_PER_LABEL = 2
_EXTRACTION_SHOTS = 4
# A longer extraction is usually a copied clause.
_MAX_EXTRACTED_WORDS = 3


def classify_terms(context: GenerationContext, terms: Sequence[str]) -> dict[str, str | None]:
    """Return each term's domain label, or None if it has none. A term that got no reply is omitted.

    The question is open-ended, since a small LLM that must choose from a list classifies any word as a drug. If it
    replies with another category, such as "medical procedure", it is asked for that category's hypernym.
    """
    labels = {normalize_term(description): label for label, description in context.descriptions.items()}
    categories = _request_categories(context, terms)
    other_categories = sorted({category for category in categories.values() if normalize_term(category) not in labels})
    hypernyms = _request_categories(context, list(filter(None, other_categories)))
    return {
        term: labels.get(normalize_term(hypernyms.get(category, category)))
        for term, category in categories.items()
        if not category or category in hypernyms or normalize_term(category) in labels
    }


def _request_categories(context: GenerationContext, terms: Sequence[str]) -> dict[str, str]:
    rng = context.create_rng("classify")
    shots = [
        {"term": term.lower(), "answer": description}
        for label, description in context.descriptions.items()
        for term in context.sample_gold_mentions(label, _CLASSIFICATION_SHOTS_PER_LABEL, rng)
    ]
    rng.shuffle(shots)
    choices = "; ".join(context.descriptions.values())
    requests = [Request(context.prompts.render("classify", shots, choices=choices, term=t.lower()), 12) for t in terms]
    replies = context.client.send_requests(requests, Stage.VERIFICATION)
    return {
        term: next(iter(parse_terms(reply)), "").lower()
        for term, reply in zip(terms, replies, strict=True)
        if reply and has_answer(reply)
    }


def extract_entities(
    context: GenerationContext, texts: Sequence[str], lexicon: Lexicon
) -> tuple[list[Mention], set[str]]:
    """Return the verified entities of `texts` that `lexicon` lacks, and the texts for which a request failed."""
    excerpts = sorted(
        map(extract_excerpt, context.demonstrations[: 3 * _EXTRACTION_SHOTS]), key=lambda r: len(r.text_or_empty)
    )
    shots = [
        {"tweet": record.text_or_empty.strip(), "answer": format_mentions(collect_mentions([record]))}
        for record in excerpts[:_EXTRACTION_SHOTS]
    ]
    kinds = " or a ".join(context.descriptions.values())
    requests = [Request(context.prompts.render("extract", shots, kinds=kinds, tweet=text), 30) for text in texts]
    replies = context.client.send_requests(requests, Stage.EXTRACTION)
    # Prompted for treatments, a small LLM extracts the word "treatment", and may then classify it as a disease.
    description_words = (word for description in context.descriptions.values() for word in description.split())
    excluded_keys = lexicon.keys | {normalize_term(word) + suffix for word in description_words for suffix in ("", "s")}
    candidates = {
        normalize_term(term): term
        for text, reply in zip(texts, replies, strict=True)
        for term in parse_terms(reply)
        if normalize_term(term) not in excluded_keys and len(term.split()) <= _MAX_EXTRACTED_WORDS
        if find_entities(text, [(term, "")])
    }
    labels = classify_terms(context, list(candidates.values()))
    entities = [(term, label) for term, label in labels.items() if label]
    context.statistics[Statistic.EXTRACTED_ENTITY] += len(entities)
    unverified_keys = {key for key, term in candidates.items() if term not in labels}
    return entities, {
        text
        for text, reply in zip(texts, replies, strict=True)
        if not is_answered(reply) or not unverified_keys.isdisjoint(map(normalize_term, parse_terms(reply)))
    }


def build_extended_lexicon(
    context: GenerationContext, texts: Sequence[str], entities: list[Mention]
) -> tuple[Lexicon, set[str]]:
    """Return a lexicon of the gold, `entities` and those extracted from `texts`; and the texts that failed."""
    extracted, failed_texts = extract_entities(context, texts, Lexicon(context.gold, entities))
    context.statistics[Statistic.FAILED_EXTRACTION] += len(failed_texts)
    return Lexicon(context.gold, entities + extracted), failed_texts
