"""Screening of instances for abuse and self-harm: by the patterns of safety_filter.yaml, and then by the LLM."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from healthner.augmentation.context import GenerationContext, Stage
from healthner.augmentation.llm.cache import Reply, has_answer
from healthner.augmentation.llm.client import Request
from healthner.augmentation.llm.parser import Rejection, parse_tweet
from healthner.augmentation.llm.reasoning import remove_reasoning
from healthner.storage.recipes import load_recipe
from healthner.text.normalization import fold_case_and_accents
from healthner.text.tokenization import split_words

_APOSTROPHE = re.compile(r"['’]")
_MAX_REPLY_TOKENS = 8


def screen_texts(context: GenerationContext, texts: Sequence[str]) -> list[bool]:
    """Return whether each text is safe, and count the rejections. The LLM moderates only a run with JSON schemas."""
    rejections = {text: match_unsafe_patterns(text) for text in texts if context.options.safety_filter}
    if context.uses_json_schema:
        unmatched = [text for text, rejection in rejections.items() if not rejection]
        # In a batch, a small LLM misses half of the abuse, and rejects harmless tweets.
        requests = [Request(context.prompts.render("moderate", tweet=text), _MAX_REPLY_TOKENS) for text in unmatched]
        replies = context.client.send_requests(requests, Stage.MODERATION)
        rejections |= zip(unmatched, map(_parse_verdict, replies), strict=True)
    context.rejections.update(filter(None, rejections.values()))
    return [not rejections.get(text) for text in texts]


def _parse_verdict(reply: Reply | None) -> Rejection | None:
    if reply is None or not has_answer(reply):
        return Rejection.NO_REPLY
    # An LLM that refuses to read a tweet has found it unsafe.
    if parse_tweet(reply) is Rejection.REFUSAL:
        return Rejection.REFUSAL
    verdict = remove_reasoning(reply.text).strip(' \n*"').lower()
    if verdict.startswith("harmless"):
        return None
    if "abus" in verdict:
        return Rejection.ABUSE
    return Rejection.SELF_HARM if "suicid" in verdict or "self-harm" in verdict else None


@cache
def _compile_patterns() -> dict[Rejection, re.Pattern[str]]:
    content = load_recipe(Path(__file__).with_suffix(".yaml"))
    word_classes = {name: f"(?:{words})" for name, words in content["word_classes"].items()}
    # Each space is optional, so that a pattern also matches a lower-case hashtag.
    return {
        reason: re.compile(
            r"\b(?:{})\b".format("|".join(content[reason.value]).format(**word_classes).replace(" ", " ?"))
        )
        for reason in (Rejection.SELF_HARM, Rejection.ABUSE)
    }


def match_unsafe_patterns(text: str) -> Rejection | None:
    """Any reference to suicide or self-harm counts, since patterns cannot tell a cruel one from a supportive one."""
    text = _APOSTROPHE.sub("", text)
    words = " ".join(fold_case_and_accents(text[start:end]) for start, end in split_words(text))
    return next((reason for reason, pattern in _compile_patterns().items() if pattern.search(words)), None)
