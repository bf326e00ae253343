"""Reading of a large file of healthner's JSON Lines in one process for each core."""

import io
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

import orjson

from healthner.corpora.opened_source import Source
from healthner.diagnostics import Diagnostics
from healthner.formats.columns import RECORD_COLUMNS
from healthner.formats.input_file import InputFile
from healthner.formats.jsonl import read_jsonl
from healthner.formats.options import ReadOptions, ValidationPolicy
from healthner.formats.reader import LocatedRecord, RecordReader
from healthner.formats.rows import NumberedRows, ReadContext
from healthner.hardware import count_usable_cores
from healthner.progress import create_progress_bar

ResultT = TypeVar("ResultT")

# A smaller part takes less time than starting a process for it saves.
_MIN_PART_SIZE = 16 << 20
_MAX_PROCESS_COUNT = 8
_BLOCK_SIZE = 8 << 20


def map_parts(
    function: Callable[[Iterator[LocatedRecord]], ResultT], source: Source, reader: RecordReader, split: str | None
) -> list[ResultT]:
    """Apply `function` to consecutive parts of the records, and return its results, which must be picklable, in order.

    Any other source than one such file is one part. So is a file with an error, so that the error has its line.
    """
    if bounds := list_part_bounds(source, reader.options, split):
        task = partial(_read_part, function, source.list_files(split)[0], reader.options, reader.policy)
        with suppress(EOFError, OSError):
            parts = _run_forked([partial(task, start, end) for start, end in pairwise(bounds)])
            for _, diagnostics, labels in parts:
                reader.diagnostics.update(diagnostics)
                reader.label_mapper.seen_labels.update(labels)
            return [result for result, _, _ in parts]
    return [function(source.read_with_locations(reader, split))]


def list_part_bounds(source: Source, options: ReadOptions, split: str | None) -> list[int]:
    """Return the offsets of lines that divide the file about equally, and its size; or none, if it is one part."""
    if not (path := _find_splittable_file(source, options, split)):
        return []
    size = path.stat().st_size
    if (
        size < 2 * _MIN_PART_SIZE
        or (part_count := min(count_usable_cores(), _MAX_PROCESS_COUNT, size // _MIN_PART_SIZE)) < 2
    ):
        return []
    with path.open("rb") as file:
        starts = [file.seek(size * index // part_count) + len(file.readline()) for index in range(1, part_count)]
    return sorted({0, *starts, size})


def _find_splittable_file(source: Source, options: ReadOptions, split: str | None) -> Path | None:
    """Other tools' rows can depend on earlier rows. Only Linux forks safely, and a daemon may have no children."""
    files = source.list_files(split)
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    is_plain = not (source.directories or source.is_dataset or options.encoding or options.input_format)
    if can_fork and is_plain and source.shard_count == len(files) == 1 and files[0].is_file():
        with files[0].open("rb") as file, suppress(orjson.JSONDecodeError):
            row = orjson.loads(file.readline(_BLOCK_SIZE))
            if isinstance(row, dict) and row.keys() - {"meta"} == set(RECORD_COLUMNS):
                return files[0]
    return None


def _run_forked(tasks: Sequence[Callable[[], ResultT]]) -> list[ResultT]:
    """Each task gets a new process, which inherits it, so that it is not pickled and shares no state with another."""
    context = multiprocessing.get_context("fork")
    processes, connections = [], []
    try:
        for task in tasks:
            connection, child_connection = context.Pipe(duplex=False)
            connections.append(connection)
            arguments = (task, child_connection, connections)
            processes.append(context.Process(target=_send_result, args=arguments, daemon=True))
            processes[-1].start()
            child_connection.close()
        return [connection.recv() for connection in connections]
    finally:
        for process in filter(lambda process: process.pid, processes):
            process.kill()
            process.join()


def _send_result(task: Callable[[], object], connection: Connection, parent_ends: Sequence[Connection]) -> None:
    """After any failure, the process ends without a result. The parent then repeats the work, and gets the error."""
    for parent_end in parent_ends:  # otherwise, sending to a killed parent would block for ever
        parent_end.close()
    with suppress(BaseException):
        connection.send(task())


def _read_part(
    function: Callable[[Iterator[LocatedRecord]], ResultT],
    path: Path,
    options: ReadOptions,
    policy: ValidationPolicy,
    start: int,
    end: int,
) -> tuple[ResultT, Diagnostics, set[str]]:
    reader = RecordReader(options, policy)
    result = function(reader.iter_records(_iter_rows(path, start, end, reader.context), path, {}, f"{start}-"))
    return result, reader.diagnostics, reader.label_mapper.seen_labels


def _iter_rows(path: Path, start: int, end: int, context: ReadContext) -> NumberedRows:
    """The line numbers are those within a block. The first part's progress stands for that of all."""
    bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
    with path.open("rb") as file, create_progress_bar(start > 0, total=end, bar_format=bar_format, delay=2) as progress:
        file.seek(start)
        while block := file.read(max(0, min(_BLOCK_SIZE, end - file.tell()))):
            block += b"" if block.endswith(b"\n") else file.readline()
            yield from read_jsonl(InputFile(path, io.BytesIO(block), None), context)
            progress.update(len(block))
