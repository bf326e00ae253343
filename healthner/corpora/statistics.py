"""Statistics of a corpus: labels, invalid rows, duplicates, and spans that a tagger cannot learn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import TYPE_CHECKING, TypedDict

from healthner.corpora.opened_source import Source
from healthner.corpora.sources import open_source
from healthner.diagnostics import Diagnostic, Diagnostics, format_diagnostics
from healthner.errors import InvalidRowError, get_first_line
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.records import Record, remove_overlaps
from healthner.text.tag_schemes import encode_spans

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_MAX_LISTED_ERRORS = 1000
_BATCH_SIZE = 2000


class SplitSummary(TypedDict):
    counts: dict[str, int]
    labels: dict[str, int]


@dataclass
class SplitStatistics:
    record_count: int = 0
    unlabelled_count: int = 0
    no_span_count: int = 0
    overlapping_span_count: int = 0
    # None if no tokenizer was given.
    misaligned_span_count: int | None = None
    invalid_row_count: int = 0
    error_messages: list[str] = field(default_factory=list)
    label_counts: Counter[str] = field(default_factory=Counter)
    text_hashes: set[int] = field(default_factory=set)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)

    def add_error(self, error: InvalidRowError) -> None:
        self.invalid_row_count += 1
        if len(self.error_messages) < _MAX_LISTED_ERRORS:
            self.error_messages.append(get_first_line(error))

    def add_records(self, records: Sequence[Record], tokenizer: "Tokenizer | None") -> None:
        self.record_count += len(records)
        self.label_counts.update(span.label for record in records for span in record.spans)
        for record in records:
            self.unlabelled_count += record.entities is None
            self.no_span_count += record.entities == []
            if len(spans := record.spans) > 1:
                self.overlapping_span_count += len(spans) - len(remove_overlaps(spans))
            self.text_hashes.add(hash(record.text_or_empty.strip()))
        if tokenizer:
            diagnostics = Diagnostics()
            encodings = tokenizer.encode_batch([record.text_or_empty for record in records], add_special_tokens=False)
            for record, encoding in zip(records, encodings, strict=True):
                encode_spans(encoding.offsets, record.spans, diagnostics=diagnostics)
            self.misaligned_span_count = (self.misaligned_span_count or 0) + diagnostics[Diagnostic.MISALIGNED_SPAN]

    def summarize(self) -> SplitSummary:
        """Return the counts under the keys that `healthner check --json` prints."""
        counts = {
            "tweets": self.record_count,
            "spans": self.label_counts.total(),
            "bad rows": self.invalid_row_count,
            "unlabelled tweets": self.unlabelled_count,
            "tweets with no span": self.no_span_count,
            "repeated texts": self.record_count - len(self.text_hashes),
            str(Diagnostic.OVERLAPPING_SPAN): self.overlapping_span_count,
        }
        if self.misaligned_span_count is not None:
            counts["spans that the tokenizer cannot express"] = self.misaligned_span_count
        counts |= format_diagnostics(self.diagnostics)
        return SplitSummary(counts=counts, labels=dict(self.label_counts.most_common()))


@dataclass
class CorpusStatistics:
    splits: dict[str, SplitStatistics]

    @property
    def invalid_row_count(self) -> int:
        return sum(split.invalid_row_count for split in self.splits.values())

    @property
    def error_messages(self) -> list[str]:
        return [message for split in self.splits.values() for message in split.error_messages][:_MAX_LISTED_ERRORS]

    def count_shared_texts(self) -> dict[str, int]:
        """Return the number of texts that each pair of splits has in common."""
        return {
            f"{first} and {second}": len(self.splits[first].text_hashes & self.splits[second].text_hashes)
            for first, second in combinations(self.splits, 2)
        }


def compute_statistics(
    names: Sequence[str], options: ReadOptions, split: str | None = None, tokenizer: "Tokenizer | None" = None
) -> CorpusStatistics:
    """Analyze `split`, or all splits, of each source in `names`. Invalid rows are counted, not raised."""
    sources = [open_source(name, options) for name in names]
    splits = {}
    for source in sources:
        source.check_split(split)
        for split_name in [split] if split else source.splits:
            qualified_name = source.name if len(source.splits) == 1 else f"{source.name} {split_name}"
            title = split_name if len(sources) == 1 else qualified_name
            splits[title] = _analyze_split(source, split_name, options, tokenizer)
    return CorpusStatistics(splits)


def _analyze_split(source: Source, split: str, options: ReadOptions, tokenizer: "Tokenizer | None") -> SplitStatistics:
    statistics = SplitStatistics()
    policy = ValidationPolicy(require_unique_ids=True, accept_predictions=True)
    records = source.read(RecordReader(options, policy, statistics.diagnostics, statistics.add_error), split)
    while batch := list(islice(records, _BATCH_SIZE)):
        statistics.add_records(batch, tokenizer)
    return statistics
