"""The method `label`: an LLM labels real tweets."""

from collections.abc import Sequence
from itertools import compress

from healthner.augmentation.context import Draft, EntitiesByLabel, GenerationContext, flatten_entities
from healthner.augmentation.llm.parser import Rejection
from healthner.augmentation.safety_filter import screen_texts
from healthner.augmentation.verification import build_extended_lexicon
from healthner.records import Record


def annotate_tweets(context: GenerationContext, entities: EntitiesByLabel, tweets: Sequence[Record]) -> list[Draft]:
    """The LLM extracts terms from each tweet. Each term that it then verifies is labelled in all tweets."""
    tweets = list(compress(tweets, screen_texts(context, [tweet.text_or_empty for tweet in tweets])))
    texts = [tweet.text_or_empty for tweet in tweets]
    lexicon, failed_texts = build_extended_lexicon(context, texts, flatten_entities(entities))
    context.rejections[Rejection.NO_REPLY] += len(failed_texts)
    return [
        Draft(context.create_instance(index, text, lexicon.annotate(text), {"source_id": tweet.id}))
        for index, (tweet, text) in enumerate(zip(tweets, texts, strict=True))
        if text not in failed_texts
    ]
