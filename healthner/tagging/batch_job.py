"""Streaming, resumable tagging of files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, get_args

from healthner.corpora.sources import DataSource, open_source
from healthner.errors import InvalidOptionError
from healthner.formats.column_filter import remove_columns
from healthner.formats.invalid_rows import InvalidRowLog, JobResult, finish_job
from healthner.formats.json_values import to_json_line
from healthner.formats.label_mapper import LabelMapper
from healthner.formats.lines import to_annotated_line
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.formats.registry import ANNOTATED_TEXT, JSONL
from healthner.formats.rows import WriteContext
from healthner.formats.writer import WriteResult, resolve_output_format, write_file
from healthner.hardware import get_process_count, get_process_rank
from healthner.models.base import Runtime
from healthner.models.loading import locate_model
from healthner.options import check_choice, check_range, create_options
from healthner.progress import create_progress_bar, is_progress_enabled
from healthner.records import Record, Span
from healthner.storage.atomic import check_overwrite
from healthner.storage.fingerprints import Fingerprint, compute_digest, get_file_stats
from healthner.storage.hub_access import is_unpinned_hub_id, pin_revision
from healthner.storage.outputs import FileReference, check_not_input, lock_output
from healthner.tagging.chunk_store import ChunkStore, compute_chunk_digest
from healthner.tagging.chunks import iter_chunks
from healthner.tagging.deduplication import PredictionCache
from healthner.tagging.tagger import Tagger

DEFAULT_MAX_INVALID_SHARE = 0.01
# Enough tweets to form batches of equal length, and few enough that an interruption loses only seconds.
_CHUNK_ROWS, _CHUNK_CHARACTERS = 2000, 2_000_000
_POLICY = ValidationPolicy(ignore_labels=True)


def tag_files(
    model: str | Path,
    source: DataSource,
    output: str | Path | IO[bytes],
    *,
    format: str | None = None,
    split: str | None = None,
    runtime: Runtime = "auto",
    min_score: float | None = None,
    overwrite: bool = False,
    max_invalid_share: float | None = None,
    drop_columns: Sequence[str] | None = None,
    **read_options: Any,
) -> JobResult:
    """Tag every tweet of `source`, in constant memory. After an interruption, the same call resumes.

    Args:
        model: A directory or a Hub id.
        source: The tweets, as in `read_records`. Invalid rows are skipped and counted.
        output: A path; or a binary stream, which takes the format "jsonl" or "text" and is not resumable.
        format: As in `write_records`.
        split: The split to read, if `source` has several.
        runtime: As in `Tagger.from_pretrained`.
        min_score: As in `Tagger.from_pretrained`.
        overwrite: Whether to replace `output`, or the unfinished chunks of a different job.
        max_invalid_share: The share of rows that may be invalid. The default is 0.01.
        drop_columns: The columns or dotted paths to leave out of the output, such as those that identify authors.
        **read_options: As in `read_records`. `labels` and `rename_labels` apply to the predictions, and `revision`
            to `model` if that is a Hub id.

    Returns:
        The numbers of records, spans and invalid rows.

    Raises:
        ModelError: `model` does not exist, or is incomplete.
        SourceNotFoundError: `source` or `split` does not exist.
        InvalidDataError: A file cannot be parsed, or has no valid row among its first 1,000.
        TooManyInvalidRowsError: Over `max_invalid_share` of the rows are invalid. The others are in `output`.
        OutputExistsError: `output` exists, or is an input. For a different unfinished job, it is a
            `ResumeMismatchError`.
        InvalidOptionError: An option is unknown or invalid.
    """
    options = create_options(ReadOptions, read_options)
    if is_unpinned_hub_id(model):
        model, options = pin_revision(model, options.revision), replace(options, revision=None)
    check_choice("runtime", runtime, get_args(Runtime))
    check_range("min_score", min_score, 0, 1)
    if options.label_column_name:
        message = "Tagging reads no labels, so --label_column_name has no effect.\nRemove it."
        raise InvalidOptionError(message, "label_column_name")
    if isinstance(output, str | os.PathLike):
        output = Path(output).expanduser()
        resolve_output_format(output, format)
    elif get_process_count() > 1 or format not in (None, JSONL.name, ANNOTATED_TEXT.name):
        raise InvalidOptionError("Standard output takes jsonl or text, from one process.\nPass --output.", "output")
    with closing(InvalidRowLog(DEFAULT_MAX_INVALID_SHARE if max_invalid_share is None else max_invalid_share)) as log:
        job = _TaggingJob(model, source, split, options, runtime, min_score, drop_columns, log)
        job.check_output(output)
        if not isinstance(output, Path):
            return job.write_stream(output, format)
        with lock_output(output.with_name(f".{output.name}.{get_process_rank()}.lock"), output):
            check_overwrite(output, overwrite)
            return job.write_file(output, format, overwrite)


class _TaggingJob:
    def __init__(
        self,
        model: str | Path,
        source: DataSource,
        split: str | None,
        options: ReadOptions,
        runtime: Runtime,
        min_score: float | None,
        drop_columns: Sequence[str] | None,
        invalid_rows: InvalidRowLog,
    ) -> None:
        self._model, self._runtime, self._min_score = locate_model(model), runtime, min_score
        self._split, self._drop_columns, self._invalid_rows = split, drop_columns, invalid_rows
        self._reader = RecordReader(options, _POLICY, on_invalid_row=invalid_rows.add)
        self._label_mapper = LabelMapper(options, self._reader.diagnostics)
        self._label_mapper.check_labels([*self._model.manifest.labels, *(options.rename_labels or {}).values()])
        self._source = open_source(source, options)
        self._source.check_split(split)

    def check_output(self, output: FileReference) -> None:
        self._source.check_output(output)
        check_not_input(output, self._model.list_files())

    @cached_property
    def _predictions(self) -> PredictionCache:
        """Load the model on first use: a resumed job may have no chunk left."""
        return Tagger(self._model, self._runtime, self._min_score).create_cache()

    def _iter_chunks(
        self, records: Iterator[Record] | None = None, hide_progress: bool = False
    ) -> Iterator[list[Record]]:
        records = records or self._invalid_rows.iter_valid_records(self._source.read(self._reader, self._split))
        # Counting rows can read the whole input, and only a visible progress bar uses the count.
        total = self._source.estimate_row_count(self._split) if is_progress_enabled() and not hide_progress else None
        with create_progress_bar(hide_progress, total=total, unit=" tweets", smoothing=0.05, delay=2) as progress:
            for chunk in iter_chunks(records, attrgetter("text_or_empty"), _CHUNK_CHARACTERS, _CHUNK_ROWS):
                yield chunk
                progress.update(len(chunk))

    def _predict_chunk(self, chunk: list[Record]) -> list[list[Span]]:
        predictions = self._predictions.predict([record.text_or_empty for record in chunk])
        return list(map(self._label_mapper.map_spans, predictions))

    def _load_or_predict(self, store: ChunkStore, index: int, chunk: list[Record]) -> list[list[Span]]:
        if (predictions := store.load_chunk(index, digest := compute_chunk_digest(chunk))) is None:
            store.add_chunk(index, digest, predictions := self._predict_chunk(chunk))
        return predictions

    def _iter_tagged_records(self, store: ChunkStore | None, hide_progress: bool = False) -> Iterator[Record]:
        for index, chunk in enumerate(self._iter_chunks(hide_progress=hide_progress)):
            predictions = self._load_or_predict(store, index, chunk) if store else self._predict_chunk(chunk)
            for record, spans in zip(chunk, predictions, strict=True):
                record.entities = spans
            yield from chunk

    def _compute_fingerprint(self) -> Fingerprint:
        files = self._source.list_files(self._split)
        settings = {"split": self._split, "runtime": self._runtime, "min_score": self._min_score}
        return {
            "input": compute_digest([get_file_stats(file) for file in files if file.is_file()]),
            "model": self._model.compute_fingerprint(),
            "settings": asdict(self._reader.options) | settings,
        }

    def write_stream(self, stream: IO[bytes], format_name: str | None) -> JobResult:
        result, is_annotated = WriteResult(), format_name == ANNOTATED_TEXT.name
        # On a terminal, a progress bar would be interleaved with the rows.
        for record in remove_columns(self._iter_tagged_records(None, stream.isatty()), self._drop_columns):
            stream.write(to_annotated_line(record).encode() if is_annotated else to_json_line(record.to_dict()))
            result.span_count += len(record.spans)
            result.record_count += 1
        stream.flush()
        return finish_job(result, self._reader.diagnostics, self._invalid_rows, "the output")

    def write_file(self, output: Path, format_name: str | None, overwrite: bool) -> JobResult:
        """The store has only the spans, so the other columns go from the input to the output with their types."""
        store = ChunkStore(output, self._compute_fingerprint(), overwrite)
        if get_process_count() > 1 and not self._predict_own_share(store):
            return JobResult(is_written=False)
        context = WriteContext(arrow_types=self._reader.context.arrow_types, is_prediction=True)
        records = remove_columns(self._iter_tagged_records(store), self._drop_columns)
        result = write_file(output, records, format_name, context)
        self._invalid_rows.save(output)
        store.remove()
        return finish_job(result, self._reader.diagnostics, self._invalid_rows, output)

    def _predict_own_share(self, store: ChunkStore) -> bool:
        """Return whether this process is the last to finish. That one reads the input again, to write the output."""
        rank, process_count = get_process_rank(), get_process_count()
        if self._source.is_stream:
            raise InvalidOptionError("Several processes cannot share a pipe.\nSave the input to a file.", "source")
        store.mark_started(rank)
        reader = RecordReader(self._reader.options, _POLICY, on_invalid_row=lambda _: None)
        for index, chunk in enumerate(self._iter_chunks(self._source.read(reader, self._split))):
            if index % process_count == rank:
                self._load_or_predict(store, index, chunk)
        return store.mark_finished(rank, process_count)
