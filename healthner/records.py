"""The data model: character spans on unmodified text."""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, Literal, TypedDict

# One row of an input or output file, by column name. Users' columns have arbitrary types.
Row = dict[str, Any]

# A key of `Record.meta`. It is true if the text was joined from labelled tokens, so that spaces delimit them exactly.
PRETOKENIZED = "word_tags"
# A key of an instance's `meta` during training. Its value is an `InstanceSchedule`.
SCHEDULE = "healthner_schedule"
# An instance is trained on in one epoch, in the first half of the epochs, or in all, with the few-shot method.
InstanceSchedule = Literal["once", "early", "few-shot"]

Assertion = Literal["present", "negated", "uncertain"]
Experiencer = Literal["self", "other", "unspecified"]
# The keys of `Span.extra` that `enrich` sets.
ENRICHMENT_KEYS = ("concept_id", "concept_name", "concept_score", "assertion", "experiencer")


class PipelineEntity(TypedDict):
    """A span in the output format of the `transformers` token-classification pipeline."""

    entity_group: str
    word: str | None
    start: int
    end: int
    score: float | None


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A labelled range of a text. Spans are equal if their offsets and labels are.

    Attributes:
        start: The offset of the first character, in code points.
        end: The offset after the last character.
        label: The entity type.
        text: The mention, `text[start:end]`. Predicted spans always have it.
        score: The model's confidence in a predicted span, from 0 to 1.
        extra: The other keys that the span had in its file. `enrich_records` adds five, which are also properties.
    """

    start: int
    end: int
    label: str
    # Parsers, writers and Arrow schemas take the optional attributes from this declaration.
    text: str | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)
    extra: Row | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def concept_id(self) -> str | None:
        """The id of the linked concept, such as DOID:8469. None if the span is not linked."""
        return self.extra.get("concept_id") if self.extra else None

    @property
    def concept_name(self) -> str | None:
        """The concept's name in its vocabulary."""
        return self.extra.get("concept_name") if self.extra else None

    @property
    def concept_score(self) -> float | None:
        """The similarity of the mention to the concept's nearest name, up to 1 for an exact match."""
        return self.extra.get("concept_score") if self.extra else None

    @property
    def assertion(self) -> Assertion | None:
        """Whether the post states that the mention is present, negated or uncertain. None unless it is enriched."""
        return self.extra.get("assertion") if self.extra else None

    @property
    def experiencer(self) -> Experiencer | None:
        """Whether the mention is about the author ("self"), another person, or no specific person."""
        return self.extra.get("experiencer") if self.extra else None

    def overlaps(self, other: "Span") -> bool:
        """Return whether the two spans share a character."""
        return self.start < other.end and other.start < self.end

    def to_dict(self) -> Row:
        """Return the fields that are not None, and the items of `extra`."""
        row: Row = {"start": self.start, "end": self.end, "label": self.label}
        for name in OPTIONAL_SPAN_FIELDS:
            if (value := getattr(self, name)) is not None:
                row[name] = value
        return row | self.extra if self.extra else row

    def to_pipeline_entity(self) -> PipelineEntity:
        """Return the span as the `transformers` pipeline would."""
        return PipelineEntity(entity_group=self.label, word=self.text, start=self.start, end=self.end, score=self.score)


REQUIRED_SPAN_FIELDS = tuple(span_field.name for span_field in fields(Span) if span_field.default is MISSING)
OPTIONAL_SPAN_FIELDS = tuple(
    span_field.name for span_field in fields(Span) if span_field.default is not MISSING and not span_field.kw_only
)


@dataclass(slots=True)
class Record:
    """One tweet.

    Attributes:
        id: The tweet's id, or its row number if the file has none.
        text: The unmodified text. It is None in a SocialDisNER submission, which can only be scored.
        entities: The spans. None means unlabelled, which differs from an empty list.
        meta: All other columns.
    """

    id: str
    text: str | None
    entities: list[Span] | None = None
    meta: Row = field(default_factory=dict)

    @property
    def spans(self) -> list[Span]:
        """`entities`, or an empty list if the record is unlabelled."""
        return self.entities or []

    @property
    def text_or_empty(self) -> str:
        """`text`, or an empty string if it is None."""
        return self.text or ""

    def get_mention(self, span: Span) -> str:
        """Return the text that `span` covers."""
        return (span.text or "") if self.text is None else self.text[span.start : span.end]

    def to_dict(self) -> Row:
        """Return the record as one row of a JSON Lines file."""
        row: Row = {"id": self.id}
        if self.text is not None:
            row["text"] = self.text
        if self.entities is not None:
            row["entities"] = list(map(Span.to_dict, self.entities))
        if self.meta:
            row["meta"] = self.meta
        return row


# A mention's text and its label.
Mention = tuple[str, str]


def select_enrichment(attributes: Row | None) -> Row:
    """Return the items of `attributes` that `enrich` sets."""
    return {key: attributes[key] for key in ENRICHMENT_KEYS if attributes and attributes.get(key) is not None}


def remove_overlaps(spans: Iterable[Span], by_score: bool = False) -> list[Span]:
    """Return `spans` sorted by offset. Of two that overlap, keep the longer, or with `by_score` the more probable."""
    kept_spans: list[Span] = []
    covered_offsets: set[int] = set()
    for span in sorted(spans, key=lambda span: (-(span.score or 0) * by_score, span.start - span.end, span.start)):
        if covered_offsets.isdisjoint(offsets := range(span.start, span.end)):
            covered_offsets.update(offsets)
            kept_spans.append(span)
    return sorted(kept_spans)


def merge_equal_spans(spans: Iterable[Span]) -> list[Span]:
    """Return the distinct `spans` sorted by offset, each with the sum of its scores, up to 1."""
    merged: dict[tuple[int, int, str], Span] = {}
    for span in spans:
        if earlier := merged.get(key := (span.start, span.end, span.label)):
            merged[key] = replace(span, score=min(1.0, round((span.score or 0) + (earlier.score or 0), 4)))
        else:
            merged[key] = span
    return [merged[key] for key in sorted(merged)]


def filter_by_score(spans: list[Span], min_score: float) -> list[Span]:
    """Return the spans whose score is at least `min_score`."""
    return [span for span in spans if (span.score or 0) >= min_score] if min_score else spans


def collect_labels(records: Iterable[Record]) -> list[str]:
    """Return the distinct labels of `records`, sorted."""
    return sorted({span.label for record in records for span in record.spans})


def collect_mentions(records: Iterable[Record]) -> list[Mention]:
    """Return a (mention, label) pair for each span of `records`."""
    return [(record.get_mention(span), span.label) for record in records for span in record.spans]
