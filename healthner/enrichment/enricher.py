"""Addition of the concept, the assertion and the experiencer to the spans of a stream of records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from healthner.enrichment.assertion.classifier import AssertionClassifier
from healthner.enrichment.label_kinds import LabelKind, infer_label_kind
from healthner.enrichment.linking.linker import ConceptLinker
from healthner.records import ENRICHMENT_KEYS, Mention, Record, Row, Span, collect_mentions
from healthner.tagging.chunks import iter_chunks

# Enough mentions for a batched search, and few enough records for the processor's cache.
_CHUNK_ROWS, _CHUNK_CHARACTERS = 500, 2_000_000
# The cache is emptied at this size, which bounds its memory.
_MAX_CACHED_MENTIONS = 500_000
# No vocabulary's name is this long, and a longer mention would be kept in the cache.
_MAX_LINKED_LENGTH = 300

# By label, whether the mention is linked, and assertion.
MentionCounts = Counter[tuple[str, bool, str | None]]


@dataclass
class Enricher:
    linker: ConceptLinker
    classifier: AssertionClassifier
    min_concept_score: float
    # The concept attributes of each distinct mention. They are empty if it is not linked.
    _concepts: dict[Mention, Row] = field(default_factory=dict)

    def enrich_stream(self, records: Iterable[Record], counts: MentionCounts) -> Iterator[Record]:
        """Yield each record with new spans, and add those to `counts`. An earlier enrichment is replaced."""
        for chunk in iter_chunks(records, attrgetter("text_or_empty"), _CHUNK_CHARACTERS, _CHUNK_ROWS):
            self._link_new_mentions(collect_mentions(chunk))
            for record in chunk:
                record.entities = record.entities and self._enrich_spans(record.text_or_empty, record.entities, counts)
            yield from chunk

    def _link_new_mentions(self, mentions: Iterable[Mention]) -> None:
        if len(self._concepts) > _MAX_CACHED_MENTIONS:
            self._concepts.clear()
        texts_by_label = defaultdict(list)
        for text, label in set(mentions).difference(self._concepts):
            if len(text) <= _MAX_LINKED_LENGTH:
                texts_by_label[label].append(text)
        for label, texts in texts_by_label.items():
            for text, link in zip(texts, self.linker.link_mentions(texts, label), strict=True):
                is_linked = link and link.concept_score >= self.min_concept_score
                self._concepts[text, label] = link._asdict() if link and is_linked else {}

    def _enrich_spans(self, text: str, spans: list[Span], counts: MentionCounts) -> list[Span]:
        enriched = []
        for span, (assertion, experiencer) in zip(spans, self.classifier.classify_spans(text, spans), strict=True):
            start, end, label = span.start, span.end, span.label
            extra = self._concepts.get((text[start:end], label), {}).copy()
            if infer_label_kind(label) is not LabelKind.NAME:
                extra["assertion"], extra["experiencer"] = assertion, experiencer
            counts[label, "concept_id" in extra, extra.get("assertion")] += 1
            if span.extra:
                extra |= {key: value for key, value in span.extra.items() if key not in ENRICHMENT_KEYS}
            enriched.append(Span(start, end, label, span.text, span.score, extra=extra or None))
        return enriched
