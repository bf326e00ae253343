"""Negative examples: tweets with no mention, for corpora in which nearly every tweet has one.

Those in negative_examples/ are model-written and model-labelled, and of three kinds:
- plain: no person, location or organization, so they suit any common label set;
- figurative: a health term in another sense, as in "a cancer on this country";
- named: names, handles and slang, which a tagger predicts as drugs if its training data has none.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from healthner.options import check_minimum
from healthner.records import Mention, Record, collect_mentions
from healthner.text.gazetteer import Gazetteer

_DIRECTORY = Path(__file__).with_name("negative_examples")
_LANGUAGES = ("en", "es")
# A language's 20 most frequent words are a quarter of the words in its tweets, and a twentieth in the other's.
_FREQUENT_WORD_COUNT, _MIN_FREQUENT_WORD_SHARE = 20, 0.1
# In tweets, over 80% of people, locations and organizations are capitalized, and at most about half of drugs.
_MAX_CAPITALIZED_SHARE = 2 / 3


def select_negatives(records: Sequence[Record], share: float) -> list[Record]:
    """Return up to `share * len(records)` examples in the languages of `records`.

    Only a figurative example may contain a mention that `records` label.
    """
    check_minimum("negative_share", share, 0)
    mentions = collect_mentions(records)
    gazetteer, texts = Gazetteer(mentions), []
    for language in detect_languages(records):
        plain, figurative, named = (_read_examples(language, kind) for kind in ("plain", "figurative", "named"))
        literal = plain if _can_include_names(mentions) else plain + named
        texts += figurative + [text for text in literal if not gazetteer.find(text)]
    sample = random.Random(0).sample(texts, min(len(texts), int(share * len(records))))
    return [Record(f"negative-{index}", text, []) for index, text in enumerate(sample)]


def detect_languages(records: Sequence[Record]) -> list[str]:
    """Return those of English ("en") and Spanish ("es") in which a large part of `records` is written."""
    word_counts, languages = _count_words(record.text_or_empty for record in records), []
    for language in _LANGUAGES:
        examples = _read_examples(language, "plain") + _read_examples(language, "figurative")
        frequent_words = _count_words(examples).most_common(_FREQUENT_WORD_COUNT)
        if sum(word_counts[word] for word, _ in frequent_words) > _MIN_FREQUENT_WORD_SHARE * word_counts.total():
            languages.append(language)
    return languages


def _can_include_names(mentions: Iterable[Mention]) -> bool:
    """Infer from capitalization whether a label may be for proper names. A lower-cased corpus gives no evidence."""
    is_capitalized = defaultdict(list)
    for mention, label in mentions:
        is_capitalized[label].append(not mention[0].islower())
    shares = [sum(flags) / len(flags) for flags in is_capitalized.values()]
    return not any(shares) or max(shares) > _MAX_CAPITALIZED_SHARE


def _read_examples(language: str, kind: str) -> list[str]:
    path = _DIRECTORY / f"{language}-{kind}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def _count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in text.lower().split())
