"""An opened data source: its splits, and the checks of a split or an output against it."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from healthner.corpora.directories import SPLIT_ALIASES, UNSPLIT, find_split_name, is_listed_path
from healthner.diagnostics import Diagnostic
from healthner.errors import InvalidOptionError, OutputExistsError, SourceNotFoundError
from healthner.formats.detection import estimate_row_count
from healthner.formats.input_file import STDIN, get_display_name
from healthner.formats.reader import LocatedRecord, RecordReader
from healthner.formats.rows import NumberedRows
from healthner.records import Record
from healthner.storage.dataset_manifest import DatasetInfo
from healthner.storage.outputs import FileReference, check_not_input

logger = logging.getLogger(__name__)

_MAX_NAMED_FILES = 10


class Shard(NamedTuple):
    # A Path, or a name for error messages.
    location: object
    read_rows: Callable[[RecordReader], NumberedRows]
    # The files that it reads besides `location`.
    companion_files: Sequence[Path] = ()


@dataclass
class Source:
    name: str
    splits: dict[str, list[Shard]]
    info: DatasetInfo = field(default_factory=DatasetInfo)
    # The held-out split that may be used for model selection, if the source has it.
    selection_split: str | None = "validation"
    config_names: list[str] = field(default_factory=list)
    # A dataset with several splits is read one split at a time. A directory can be read as a unit.
    is_dataset: bool = False
    # The directories that were searched for files, and the files in them that are of no supported format.
    directories: list[Path] = field(default_factory=list)
    skipped_files: list[Path] = field(default_factory=list)
    # Whether its offsets have been validated: by its build, or against the stated mentions.
    has_valid_offsets: bool = False

    def read(self, reader: RecordReader | None = None, split: str | None = None) -> Iterator[Record]:
        return map(itemgetter(0), self.read_with_locations(reader or RecordReader(), split))

    def read_with_locations(self, reader: RecordReader, split: str | None = None) -> Iterator[LocatedRecord]:
        """Check `split` now, and read lazily. A source with no splits is read completely."""
        shards, id_locations = self._select_shards(split), dict[str, str]()
        self._report_skipped_files(reader)
        return chain.from_iterable(
            reader.iter_records(
                shard.read_rows(reader),
                shard.location,
                id_locations,
                f"{number}-" * (len(shards) > 1),
                self.has_valid_offsets,
            )
            for number, shard in enumerate(shards, 1)
        )

    def _report_skipped_files(self, reader: RecordReader) -> None:
        if self.skipped_files and not reader.diagnostics[Diagnostic.SKIPPED_FILE]:
            reader.diagnostics[Diagnostic.SKIPPED_FILE] = len(self.skipped_files)
            names = ", ".join(map(str, self.skipped_files[:_MAX_NAMED_FILES]))
            suffix = ", and others" if self.skipped_files[_MAX_NAMED_FILES:] else ""
            logger.warning("Skipped the files of no supported format: %s%s", names, suffix)

    @property
    def has_splits(self) -> bool:
        return list(self.splits) != [UNSPLIT]

    @property
    def shard_count(self) -> int:
        return sum(map(len, self.splits.values()))

    @property
    def is_stream(self) -> bool:
        """Whether an input can be read only once."""
        return any(path == STDIN or path.is_fifo() for path in self._list_all_files())

    def check_split(self, split: str | None, others: Sequence["Source"] = ()) -> None:
        """Reject a `split` that applies neither to this source nor to any of `others`."""
        if split and not any(source.has_splits or source._is_named_as(split) for source in (self, *others)):
            message = f"{self.name} has no splits, so --split {split} has no effect.\nRemove it."
            raise InvalidOptionError(message, "split")

    def _is_named_as(self, split: str) -> bool:
        return set(map(find_split_name, self.list_files())) == {SPLIT_ALIASES.get(split)}

    def check_output(self, output: FileReference) -> None:
        """Reject an output that would replace an input file, or that the next run would read as one."""
        files = self._list_all_files()
        check_not_input(output, (sys.stdin.buffer if path == STDIN and sys.stdin else path for path in files))
        for directory in self.directories:
            if isinstance(output, Path) and is_listed_path(output, directory):
                raise OutputExistsError(
                    f"{output} is inside the input directory {directory}, so it would be read as input.\n"
                    "Choose an output outside it."
                )

    def _list_all_files(self) -> list[Path]:
        shards = [shard for split_shards in self.splits.values() for shard in split_shards]
        locations = [location for shard in shards for location in (shard.location, *shard.companion_files)]
        files = [location for location in locations if isinstance(location, Path)]
        return [*files, STDIN] if get_display_name(STDIN) in locations else files

    def list_files(self, split: str | None = None) -> list[Path]:
        return [shard.location for shard in self._select_shards(split) if isinstance(shard.location, Path)]

    def estimate_row_count(self, split: str | None = None) -> int | None:
        counts = list(map(estimate_row_count, self.list_files(split)))
        return sum(filter(None, counts)) if counts and None not in counts else None

    def _select_shards(self, split: str | None) -> list[Shard]:
        split = split if split in self.splits else SPLIT_ALIASES.get(split or "", split)
        names = ", ".join(self.splits)
        if split is None and self.is_dataset and len(self.splits) > 1:
            raise InvalidOptionError(f"{self.name} has several splits.\nPass --split, one of: {names}.", "split")
        if split in self.splits:
            return self.splits[split]
        if split is not None and self.has_splits:
            raise SourceNotFoundError(f"{self.name} has no split {split!r}.\nChoose from: {names}.")
        return [shard for shards in self.splits.values() for shard in shards]
