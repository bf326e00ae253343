"""Mention replacement and word-level perturbation of records."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from healthner.records import Mention, Record, Span, collect_mentions, remove_overlaps
from healthner.text.masking import get_masked_spans, replace_masked_spans

_OPEN_HASHTAG = re.compile(r"[#@]\w*\Z")
_WORD = re.compile(r"(?<![\w/])[^\W\d_]{4,}")
# The weights of keeping a mention, and of replacing it with another, with a splice of two, or with a random word.
_REPLACEMENT_WEIGHTS = (30, 45, 10, 15)
_WORD_REPLACEMENT_RATE = 0.15


def replace_mentions(record: Record, get_replacement: Callable[[Span], Mention | None]) -> Record:
    """`get_replacement` returns a span's new text and label, or None to keep it. A hashtag's text becomes CamelCase."""
    text, spans, consumed = "", [], 0
    for span in remove_overlaps(record.spans + get_masked_spans(record)):
        text += record.text_or_empty[consumed : span.start]
        mention, label = (span.label and get_replacement(span)) or ("", span.label)
        if mention and _OPEN_HASHTAG.search(text[-140:]):
            mention = _to_camel_case(mention)
        mention = mention or record.get_mention(span)
        spans.append(Span(len(text), len(text) + len(mention), label))
        text, consumed = text + mention, span.end
    record = replace(record, text=text + record.text_or_empty[consumed:], entities=[s for s in spans if s.label])
    return replace_masked_spans(record, (span for span in spans if not span.label))


def _to_camel_case(mention: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall(r"\w+", mention))


def convert_to_hashtags(record: Record, rate: float, rng: random.Random) -> Record:
    """Write a share of the mentions as hashtags, in CamelCase or in lower case. The spans exclude the `#`."""

    def sample_hashtag(span: Span) -> Mention | None:
        word = _to_camel_case(record.get_mention(span))
        if not word or rng.random() >= rate or record.text_or_empty[span.start - 1 : span.start].strip():
            return None
        return f"#{rng.choice([word, word.lower()])}", span.label

    converted = replace_mentions(record, sample_hashtag)
    spans = [Span(s.start + converted.get_mention(s).startswith("#"), s.end, s.label) for s in converted.spans]
    return replace(converted, entities=spans)


def insert_mention(record: Record, mention: Mention, rng: random.Random) -> Record:
    """Insert `mention` after a random space. A span next to it would leave the boundary between the two ambiguous."""
    text, masked_spans = record.text_or_empty, get_masked_spans(record)
    spans = record.spans + masked_spans
    offsets = [m.end() for m in re.finditer(" ", text) if not any(s.start - 1 <= m.end() <= s.end + 1 for s in spans)]
    if not offsets:
        return record
    offset, inserted = rng.choice(offsets), f"{mention[0]} "

    def shift_spans(old_spans: list[Span]) -> list[Span]:
        shifts = (len(inserted) * (span.start > offset) for span in old_spans)
        return [Span(s.start + shift, s.end + shift, s.label) for s, shift in zip(old_spans, shifts, strict=True)]

    entities = sorted([*shift_spans(record.spans), Span(offset, offset + len(mention[0]), mention[1])])
    record = replace(record, text=text[:offset] + inserted + text[offset:], entities=entities)
    return replace_masked_spans(record, shift_spans(masked_spans))


class MentionReplacer:
    """Replaces mentions with others of the same label, sampled from `mentions`: uniformly, or `by_frequency`.

    The `interchangeable_labels` share their mentions, so that only a mention, and not its context, shows its label.
    """

    def __init__(
        self, mentions: Iterable[Mention], interchangeable_labels: Collection[str] = (), by_frequency: bool = False
    ) -> None:
        self._candidates_by_label: dict[str, list[Mention]] = defaultdict(list)
        for mention, label in sorted(mentions if by_frequency else set(mentions)):
            for replaced_label in set(interchangeable_labels) if label in interchangeable_labels else [label]:
                self._candidates_by_label[replaced_label].append((mention, label))

    def replace(self, record: Record, rate: float, rng: random.Random) -> Record:
        def sample_replacement(span: Span) -> Mention | None:
            candidates = self._candidates_by_label[span.label]
            return rng.choice(candidates) if candidates and rng.random() < rate else None

        return replace_mentions(record, sample_replacement)


class TextPerturber:
    """Creates unlabelled texts for distillation, by replacing the mentions and some other words of training tweets."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._mentions = sorted({mention for mention, _ in collect_mentions(records)})
        words = {word for record in records for word in _WORD.findall(record.text_or_empty)}
        self._words = sorted(words) or self._mentions

    def perturb(self, record: Record, rng: random.Random) -> str:
        def sample_replacement(span: Span) -> Mention | None:
            first, second = (rng.choice(self._mentions).split() for _ in range(2))
            splice = " ".join(first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :])
            text = rng.choices([None, " ".join(first), splice, rng.choice(self._words)], _REPLACEMENT_WEIGHTS)[0]
            return (text, span.label) if text else None

        def sample_word(match: re.Match[str]) -> str:
            return rng.choice(self._words) if rng.random() < _WORD_REPLACEMENT_RATE else match[0]

        return _WORD.sub(sample_word, replace_mentions(record, sample_replacement).text_or_empty)
