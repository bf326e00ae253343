"""Drawing of tagged tweets to review in an annotation tool."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from healthner.corpora.sources import DataSource, open_source
from healthner.diagnostics import Diagnostic, Diagnostics
from healthner.errors import InvalidDataError, InvalidOptionError
from healthner.formats.compression import get_format_suffix
from healthner.formats.options import TAGGED_POLICY, ReadOptions, ValidationPolicy
from healthner.formats.reader import RecordReader
from healthner.formats.rows import WriteContext
from healthner.formats.writer import resolve_output_format, write_file
from healthner.options import check_choice, check_minimum, create_options
from healthner.records import Record
from healthner.review.strategies import Strategy, draw_sample
from healthner.storage.atomic import check_overwrite

logger = logging.getLogger(__name__)

_TOOLS_BY_SUFFIX = {".json": "label-studio", ".jsonl": "doccano"}


@dataclass
class SamplingResult:
    """A sample of tagged tweets.

    Attributes:
        records: The sample.
        population_count: The number of tweets that it was drawn from.
        format: The format of the output, if there was one.
        diagnostics: Counts of what was skipped or changed, such as duplicate ids.
    """

    records: list[Record] = field(repr=False)
    population_count: int
    format: str | None
    diagnostics: Diagnostics


def sample_records(
    tagged: DataSource,
    output: str | Path | None = None,
    *,
    size: int,
    strategy: Strategy = "random",
    seed: int = 0,
    exclude: DataSource | None = None,
    format: str | None = None,
    split: str | None = None,
    overwrite: bool = False,
    **read_options: Any,
) -> SamplingResult:
    """Draw tagged tweets for a person to review, with the tagger's spans as suggestions.

    Args:
        tagged: Labelled records, such as the output of `tag_files`, as any `source` of `read_records`.
        output: The file to write. By default, nothing is written.
        size: The number of tweets.
        strategy: "random" draws from all tweets alike, to measure the tagger. "uncertainty" takes distinct texts
            with the lowest span scores, to retrain it.
        seed: The random seed.
        exclude: Tweets whose texts are not drawn, such as an earlier sample.
        format: As in `write_records`. By default, .json is "label-studio" and .jsonl is "doccano".
        split: The split to read, if `tagged` has several.
        overwrite: Whether to replace an existing `output`.
        **read_options: As in `read_records`.

    Returns:
        The sample. It is smaller than `size` only if too few tweets are eligible.

    Raises:
        SourceNotFoundError: `tagged`, `exclude` or `split` does not exist.
        InvalidDataError: A record is unlabelled, or there is none to draw.
        OutputExistsError: `output` exists and `overwrite` is false, or it is an input.
        InvalidOptionError: An option is unknown or invalid.
    """
    check_minimum("size", size, 1)
    check_choice("strategy", strategy, get_args(Strategy))
    reader = RecordReader(create_options(ReadOptions, read_options), TAGGED_POLICY)
    source, excluded_sources = open_source(tagged, reader.options), [open_source(exclude)] if exclude else []
    source.check_split(split)
    if path := Path(output).expanduser() if output else None:
        format = resolve_output_format(path, format or _TOOLS_BY_SUFFIX.get(get_format_suffix(path))).name
        for input_source in (source, *excluded_sources):
            input_source.check_output(path)
        check_overwrite(path, overwrite)
    elif format:
        raise InvalidOptionError("There is no output, so `format` has no effect.\nRemove it.", "format")
    text_reader = RecordReader(ReadOptions(encoding=reader.options.encoding), ValidationPolicy(ignore_labels=True))
    population = _Population(reader.diagnostics, strategy == "uncertainty")
    population.excluded_texts.update(
        hash(record.text) for item in excluded_sources for record in item.read(text_reader)
    )
    records = draw_sample(population.filter_records(source.read(reader, split)), size, strategy, seed)
    reader.label_mapper.check_labels()
    if not records:
        raise InvalidDataError(f"{source.name} contains no tweets to draw.\nCheck the file, and --exclude.")
    if len(records) < size:
        logger.warning("--size is %s, and only %s tweets can be drawn.", f"{size:,}", f"{len(records):,}")
    context = WriteContext(reader.diagnostics, reader.context.arrow_types, is_prediction=True)
    if path:
        write_file(path, records, format, context)
    return SamplingResult(records, len(population.ids), format, +reader.diagnostics)


@dataclass
class _Population:
    diagnostics: Diagnostics
    has_distinct_texts: bool
    # The hashes of the texts that are not drawn.
    excluded_texts: set[int] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)

    def filter_records(self, records: Iterable[Record]) -> Iterator[Record]:
        """Scoring joins the reviewed tweets by id, so only the first tweet with each id is eligible."""
        for record in records:
            if record.id in self.ids:
                self.diagnostics[Diagnostic.DUPLICATE_ID] += 1
            elif (text_hash := hash(record.text)) in self.excluded_texts:
                self.diagnostics[Diagnostic.EXCLUDED_TEXT] += 1
            else:
                self.ids.add(record.id)
                self.excluded_texts.update([text_hash] * self.has_distinct_texts)
                yield record
