"""Enrichment of a large JSON Lines file on every core."""

import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from healthner.corpora.opened_source import Source
from healthner.corpora.parallel_reading import map_parts
from healthner.enrichment.enricher import Enricher, MentionCounts
from healthner.formats.compression import open_binary
from healthner.formats.reader import LocatedRecord, RecordReader
from healthner.formats.writer import WriteResult, write_file
from healthner.storage.atomic import write_atomically


def write_in_parts(
    path: Path, enricher: Enricher, source: Source, reader: RecordReader, split: str | None
) -> tuple[WriteResult, MentionCounts]:
    """Each process writes its part as JSON Lines next to `path`, and the parts are then concatenated."""
    # The first chunk loads the vocabularies, which the processes then share.
    next(enricher.enrich_stream(source.read(RecordReader(reader.options, reader.policy), split), MentionCounts()))
    total, total_counts = WriteResult(), MentionCounts()
    with write_atomically(path) as temporary_path:

        def write_part(located_records: Iterator[LocatedRecord]) -> tuple[Path, WriteResult, MentionCounts]:
            part_path, counts = temporary_path.with_name(f"{uuid.uuid4()}.jsonl"), MentionCounts()
            records = enricher.enrich_stream((record for record, _, _ in located_records), counts)
            return part_path, write_file(part_path, records), counts

        parts = map_parts(write_part, source, reader, split)
        reader.label_mapper.check_labels()
        with open_binary(temporary_path, "wb") as file:
            for part_path, result, counts in parts:
                with part_path.open("rb") as part_file:
                    shutil.copyfileobj(part_file, file)
                part_path.unlink()
                total.record_count += result.record_count
                total.diagnostics += result.diagnostics
                total_counts += counts
    return total, total_counts
