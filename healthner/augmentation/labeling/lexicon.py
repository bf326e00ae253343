"""All entities that a run knows, and the labelling of a text with them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from healthner.records import Mention, Record, Span, collect_mentions, remove_overlaps
from healthner.text.gazetteer import Gazetteer
from healthner.text.normalization import normalize_term

_MAX_ACRONYM_LENGTH = 4


class Lexicon:
    def __init__(self, gold: Sequence[Record], generated: Iterable[Mention]) -> None:
        """A gold label overrides a generated one. A term that is mostly unlabelled in `gold` is never labelled."""
        mentions = collect_mentions(gold)
        gold_keys = {normalize_term(text) for text, _ in mentions}
        mentions += [(text, label) for text, label in generated if normalize_term(text) not in gold_keys]
        unfiltered = Gazetteer(mentions)
        # The normalized terms, including those that are never labelled.
        self.keys = set(unfiltered.labels)
        labelled_surplus = Counter[str]()
        for record in gold:
            for match in unfiltered.find(record.text_or_empty):
                is_labelled = any(map(match.overlaps, record.spans))
                labelled_surplus[normalize_term(record.get_mention(match))] += 1 if is_labelled else -1
        mentions = [(text, label) for text, label in mentions if labelled_surplus[normalize_term(text)] >= 0]
        self._gazetteer = Gazetteer(_add_plurals(mentions))
        # Acronyms match only in upper case: "WHO" and "ADD" must not label "who" and "add".
        word_keys = {
            normalize_term(text) for text, _ in mentions if not text.isupper() or len(text) > _MAX_ACRONYM_LENGTH
        }
        acronym_keys = {normalize_term(text) for text, _ in mentions} - word_keys
        self._acronym_keys = acronym_keys | {f"{key}s" for key in acronym_keys}

    def annotate(self, text: str, required_entities: Sequence[Mention] = ()) -> list[Span]:
        """Label each occurrence of a required or known entity. The longer span wins, and on a tie the required one."""
        matches = [
            span
            for span in self._gazetteer.find(text)
            if normalize_term(mention := text[span.start : span.end]) not in self._acronym_keys
            or mention.rstrip("s").isupper()
        ]
        spans = remove_overlaps([*find_entities(text, required_entities), *matches])
        return [self._trim_possessive(text, span) for span in spans]

    def _trim_possessive(self, text: str, span: Span) -> Span:
        """`aspirin's` matches as a plural, and is trimmed. `Crohn's` is a term itself."""
        mention = text[span.start : span.end]
        is_possessive = mention.endswith(("'s", "’s")) and normalize_term(mention) not in self.keys
        return Span(span.start, span.end - 2 * is_possessive, span.label)


def find_entities(text: str, entities: Sequence[Mention]) -> list[Span]:
    return Gazetteer(_add_plurals(entities)).find(text) if entities else []


def _add_plurals(mentions: Sequence[Mention]) -> list[Mention]:
    keys = {normalize_term(text) for text, _ in mentions}
    plurals = ((f"{text}s", label) for text, label in mentions if len(text) > 2)
    return [*mentions, *((text, label) for text, label in plurals if normalize_term(text) not in keys)]
