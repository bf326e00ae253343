"""A log of skipped rows, so that one invalid row does not end a long job."""

import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from healthner.diagnostics import Diagnostics, log_diagnostics
from healthner.errors import InvalidRowError, TooManyInvalidRowsError, get_first_line
from healthner.formats.writer import WriteResult
from healthner.options import check_range
from healthner.records import Record
from healthner.storage.atomic import remove_path, write_atomically

logger = logging.getLogger(__name__)

_MAX_LOGGED_WARNINGS = 5
# This many invalid rows before the first valid one mean that the format or the columns are misdetected.
_MAX_LEADING_INVALID_ROWS = 1000


class InvalidRowLog:
    """Pass `add` as the `on_invalid_row` of a RecordReader, and read its records through `iter_valid_records`."""

    def __init__(self, max_share: float) -> None:
        check_range("max_invalid_share", max_share, 0, 1)
        self.row_count = 0
        # The saved log.
        self.path: Path | None = None
        self._max_share, self._valid_count = max_share, 0
        self._first_error: InvalidRowError | None = None
        self._buffer = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115

    def add(self, error: InvalidRowError) -> None:
        self.row_count += 1
        self._first_error = self._first_error or error
        if self.row_count >= _MAX_LEADING_INVALID_ROWS and not self._valid_count:
            raise self._first_error
        message = get_first_line(error)
        if self.row_count <= _MAX_LOGGED_WARNINGS:
            logger.warning("Skipped %s", message)
        self._buffer.write(f"{message}\n".encode(errors="replace"))

    def iter_valid_records(self, records: Iterable[Record]) -> Iterator[Record]:
        """Raise the first error if no row is valid."""
        for record in records:
            self._valid_count += 1
            yield record
        if self._first_error and not self._valid_count:
            raise self._first_error

    def save(self, output: Path) -> None:
        """Write the log next to `output`. With no invalid row, remove any earlier log instead."""
        path = output.with_name(f"{output.name}.bad_rows.log")
        if not self.row_count:
            remove_path(path)
            return
        self._buffer.seek(0)
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            shutil.copyfileobj(self._buffer, file)
        self.path = path

    def check_share(self, output: object) -> None:
        """Call it once the valid rows have been written to `output`."""
        total = self.row_count + self._valid_count
        if self.row_count and self.row_count / total > self._max_share:
            raise TooManyInvalidRowsError(
                f"{self.row_count:,} of {total:,} rows are invalid, over --max_invalid_share {self._max_share:g}. "
                f"The others were written to {output}{f', and {self.path} lists these' if self.path else ''}.\n"
                f"The first is {self._first_error}",
                self.row_count,
            )

    def close(self) -> None:
        self._buffer.close()


@dataclass(kw_only=True)
class JobResult(WriteResult):
    """`WriteResult`, with the rows that were skipped.

    Attributes:
        invalid_row_count: The number of invalid rows.
        invalid_row_log: The file that lists them by line. None if there are none, or if the output is a stream.
        is_written: False in all but one process of a distributed job. Their counts are 0.
    """

    invalid_row_count: int = 0
    invalid_row_log: Path | None = None
    is_written: bool = True


def finish_job(
    written: WriteResult, read_diagnostics: Diagnostics, invalid_rows: InvalidRowLog, output: object
) -> JobResult:
    """Combine the counts of reading and writing, or raise TooManyInvalidRowsError."""
    diagnostics = read_diagnostics + written.diagnostics
    try:
        invalid_rows.check_share(output)
    except TooManyInvalidRowsError:
        log_diagnostics(diagnostics)
        raise
    return JobResult(
        written.record_count,
        written.span_count,
        diagnostics,
        invalid_row_count=invalid_rows.row_count,
        invalid_row_log=invalid_rows.path,
    )
