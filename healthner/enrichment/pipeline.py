"""Enrichment of tagged tweets, from and to any format."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from healthner.corpora.opened_source import Source
from healthner.corpora.parallel_reading import list_part_bounds
from healthner.corpora.sources import DataSource, open_source
from healthner.diagnostics import Diagnostics
from healthner.enrichment.assertion.classifier import AssertionClassifier
from healthner.enrichment.enricher import Enricher, MentionCounts
from healthner.enrichment.label_kinds import LabelKind, infer_label_kind
from healthner.enrichment.linking.linker import DEFAULT_MIN_CONCEPT_SCORE, ConceptLinker
from healthner.enrichment.linking.sources import DEFAULT_VOCABULARY, open_vocabularies
from healthner.enrichment.parallel_writing import write_in_parts
from healthner.errors import InvalidOptionError
from healthner.formats.options import TAGGED_POLICY, ReadOptions, check_encoding
from healthner.formats.reader import RecordReader
from healthner.formats.registry import JSONL
from healthner.formats.rows import WriteContext
from healthner.formats.writer import WriteResult, resolve_output_format, write_file
from healthner.hardware import defer_garbage_collection
from healthner.options import check_range, create_options
from healthner.progress import create_progress_bar, is_progress_enabled
from healthner.records import Record
from healthner.storage.atomic import check_overwrite
from healthner.storage.outputs import check_not_input

logger = logging.getLogger(__name__)


@dataclass
class LabelSummary:
    """The numbers of one label's mentions: all, those that have a concept, and those of two assertions."""

    mention_count: int = 0
    linked_count: int = 0
    negated_count: int = 0
    uncertain_count: int = 0


@dataclass
class EnrichmentResult:
    """What was enriched.

    Attributes:
        record_count: The number of tweets.
        by_label: For each label, its `mention_count`, `linked_count`, `negated_count` and `uncertain_count`.
        diagnostics: Counts of what was skipped or changed, such as attributes that the format cannot store.
        records: The enriched records, if there was no `output`.
    """

    record_count: int
    by_label: dict[str, LabelSummary]
    diagnostics: Diagnostics
    records: list[Record] | None = field(repr=False)


@defer_garbage_collection()
def enrich_records(
    tagged: DataSource,
    output: str | Path | None = None,
    *,
    vocabulary: str | Path | Sequence[str | Path] = DEFAULT_VOCABULARY,
    vocabulary_encoding: str | None = None,
    min_concept_score: float = DEFAULT_MIN_CONCEPT_SCORE,
    language: str | None = None,
    triggers: str | Path | None = None,
    format: str | None = None,
    split: str | None = None,
    overwrite: bool = False,
    **read_options: Any,
) -> EnrichmentResult:
    """Link each mention to a concept, and find whether it is negated or uncertain, and whom it is about.

    Args:
        tagged: Labelled records, such as the output of `tag_files`, as any `source` of `read_records`.
        output: The file to stream the records to. By default, they are returned.
        vocabulary: OBO files and tables of concepts, in order of preference. "default" stands for the default
            vocabularies, which are downloaded on first use.
        vocabulary_encoding: The encoding of those files. The default is UTF-8.
        min_concept_score: A mention whose best concept has a lower score is left unlinked.
        language: The code of the triggers' language, such as "en" or "es". By default, it is detected for each tweet.
        triggers: An edited copy of the packaged triggers.yaml.
        format: As in `write_records`.
        split: The split to read, if `tagged` has several.
        overwrite: Whether to replace an existing `output`.
        **read_options: As in `read_records`.

    Returns:
        The numbers of linked and negated mentions, and without `output` the records.

    Raises:
        SourceNotFoundError: `tagged`, `split` or a vocabulary does not exist, or a download failed.
        InvalidDataError: A file cannot be parsed, or a record is unlabelled.
        RecipeError: `triggers` is malformed.
        OutputExistsError: `output` exists and `overwrite` is false, or it is an input.
        InvalidOptionError: An option is unknown or invalid.
    """
    check_range("min_concept_score", min_concept_score, 0, 1)
    check_encoding("vocabulary_encoding", vocabulary_encoding)
    if not (names := [vocabulary] if isinstance(vocabulary, str | Path) else list(vocabulary)):
        raise InvalidOptionError("--vocabulary names no file.\nPass one or more, or remove it.", "vocabulary")
    reader = RecordReader(create_options(ReadOptions, read_options), TAGGED_POLICY)
    source = open_source(tagged, reader.options)
    source.check_split(split)
    triggers_path = Path(triggers).expanduser() if triggers else None
    if path := Path(output).expanduser() if output else None:
        resolve_output_format(path, format)
        source.check_output(path)
        check_not_input(path, [Path(name).expanduser() for name in (*names, triggers) if name])
        check_overwrite(path, overwrite)
    elif format:
        raise InvalidOptionError("There is no output, so `format` has no effect.\nRemove it.", "format")
    classifier = AssertionClassifier(triggers_path, language)
    enricher = Enricher(ConceptLinker(open_vocabularies(names, vocabulary_encoding)), classifier, min_concept_score)
    records, counts = None, MentionCounts()
    stream = _iter_enriched_records(enricher, source, reader, split, counts)
    if not path:
        written = WriteResult(len(records := list(stream)))
    elif resolve_output_format(path, format) is JSONL and list_part_bounds(source, reader.options, split):
        written, counts = write_in_parts(path, enricher, source, reader, split)
    else:
        written = write_file(path, stream, format, WriteContext(arrow_types=reader.context.arrow_types))
    by_label = _summarize_labels(counts)
    _warn_about_unlinked_labels(by_label, enricher.linker)
    return EnrichmentResult(written.record_count, by_label, reader.diagnostics + written.diagnostics, records)


def _iter_enriched_records(
    enricher: Enricher, source: Source, reader: RecordReader, split: str | None, counts: MentionCounts
) -> Iterator[Record]:
    total = source.estimate_row_count(split) if is_progress_enabled() else None
    records = enricher.enrich_stream(source.read(reader, split), counts)
    yield from create_progress_bar(iterable=records, total=total, unit=" tweets", delay=2)
    reader.label_mapper.check_labels()


def _summarize_labels(counts: MentionCounts) -> dict[str, LabelSummary]:
    by_label = {label: LabelSummary() for label in sorted({label for label, _, _ in counts})}
    for (label, is_linked, assertion), count in counts.items():
        by_label[label].mention_count += count
        by_label[label].linked_count += count * is_linked
        by_label[label].negated_count += count * (assertion == "negated")
        by_label[label].uncertain_count += count * (assertion == "uncertain")
    return by_label


def _warn_about_unlinked_labels(labels: Iterable[str], linker: ConceptLinker) -> None:
    labels = [label for label in labels if infer_label_kind(label) is not LabelKind.NAME]
    if labels := [label for label in labels if not linker.select_sources(label)]:
        logger.warning(
            "No vocabulary suits these labels, so their mentions are not linked: %s.\nPass a --vocabulary for them, or "
            "rename them to Disease, Symptom, Drug or Vaccine with --rename_labels.",
            ", ".join(labels),
        )
